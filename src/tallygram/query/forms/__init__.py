"""The forms of a corpus that queries run over."""
