"""Counting lemmas or tags in place of words."""
