"""A model's words and its bit-packed tree of n-grams."""
