"""Finding a pattern's matches among tokens."""
