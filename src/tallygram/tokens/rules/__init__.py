"""The options and word rules that decide how text becomes tokens."""
