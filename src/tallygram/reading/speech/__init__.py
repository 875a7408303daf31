"""Readers of what people said to each other: transcripts, subtitles, CHAT, ELAN and chats."""
