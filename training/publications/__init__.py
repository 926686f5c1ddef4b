"""Set the tables of the two publications beside our own runs of their experiments."""
