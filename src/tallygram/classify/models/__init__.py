"""The kinds of model that label text, and their files."""
