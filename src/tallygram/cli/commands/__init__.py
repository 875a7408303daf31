"""The commands. Each module has an `app` with those of one subject."""
