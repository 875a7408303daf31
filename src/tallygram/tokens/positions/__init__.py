"""Where tokens stand: sorted by the tokens that follow them, and as places in the text."""
