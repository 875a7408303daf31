"""Counting and finding n-grams as rows of ids."""
