"""Suggesting words for text as it is typed."""
