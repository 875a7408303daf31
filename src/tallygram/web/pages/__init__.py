"""From an address to a page: its form, its table, its charts and its links."""
