"""Listening for requests, checking them, and running their work."""
