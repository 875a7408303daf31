"""The text that is open in the app: receiving it, reading it and remembering what was worked out from it."""
