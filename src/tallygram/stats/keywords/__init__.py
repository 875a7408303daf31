"""Which words set a text apart."""
