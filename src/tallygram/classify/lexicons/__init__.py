"""Counting the patterns, word lists and lexicons that users bring."""
