"""The pages of a running line: its decisions and its operator's screen."""
