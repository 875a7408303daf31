"""Readers of what people said aloud: transcripts, subtitles, CHAT and ELAN."""
