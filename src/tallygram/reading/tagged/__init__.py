"""Text that comes cut into tokens, with their lemmas, tags and dependencies."""
