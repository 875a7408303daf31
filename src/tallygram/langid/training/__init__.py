"""From labelled text to an identifier's tables."""
