"""Which words keep company."""
