"""Find boards in what a camera sees of a running belt, where no file name says which board is which.

`line_scan` takes a line-scan camera's frames, and `video_strip` takes video. Each makes one endless strip of slices,
in which `cutting` finds the boards. `pairing` then puts the faces that several cameras saw of one board together.
Inside this package, boards always run along x.
"""
