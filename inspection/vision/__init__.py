"""From image files to findings and a verdict. Runs without Django, and on a CPU without torch."""
