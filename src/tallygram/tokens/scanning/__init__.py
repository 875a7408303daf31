"""The first stage: finding where words and sentences start and end in UTF-8 text."""
