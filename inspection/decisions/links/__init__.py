"""Connections to a machine, one module for each protocol. `link.py` has the interface that they share."""
