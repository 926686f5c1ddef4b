"""The intake channel for cameras that see a running belt: numbered frames in a folder, or video.

Each source has a thread in `readers` that cuts out faces. `line_reading` pairs them and stores the boards.
"""
