"""Tell a line's machine what to do with each live board, once and in order."""
