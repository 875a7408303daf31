"""What a request may bring. Each limit is far above real use, and is stated in docs/report-and-app.md."""

UPLOAD_BYTES = 2_000_000_000
"""Of one upload, and of its text once unpacked."""
UPLOAD_FILES = 100_000
ADDRESS_BYTES = 16_000
JSON_BYTES = 20_000_000
TYPED_CHARACTERS = 10_000
SUGGESTIONS = 100
DETECTED_TEXTS = 100_000
CANDIDATES = 20
NGRAM_ORDER = 20
QUERIES = 50
SORTED_ROWS = 30_000_000
MAP_WORDS = 500
