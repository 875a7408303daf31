"""Counts by document, group or context, as sparse matrices."""
