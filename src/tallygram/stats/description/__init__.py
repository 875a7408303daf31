"""What a corpus is like: its size, variety, and spread of words."""
