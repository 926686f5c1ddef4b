"""The project that joins the apps: settings, addresses, the command line, the processes and backups."""

__version__ = "0.7.0"
