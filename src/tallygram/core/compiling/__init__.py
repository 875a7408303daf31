"""Turning hot loops into machine code, and keeping that code between runs."""
