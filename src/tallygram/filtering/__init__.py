"""Keeping the records that pass some rules, as they came."""
