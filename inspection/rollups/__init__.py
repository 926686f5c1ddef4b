"""Sums over any number of boards: stored blocks, and on top of them the few boards that have changed since."""
