"""Data sets, the training loop, threshold tuning and export. Runs without Django."""
