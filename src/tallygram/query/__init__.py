"""Finding what a query matches, and showing the matches in their text."""
