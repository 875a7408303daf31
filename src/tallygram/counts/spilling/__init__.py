"""Counting and ranking past memory, through sorted runs in a workspace."""
