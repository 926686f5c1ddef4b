"""Wiring: settings, URLs, the command line and the processes."""
