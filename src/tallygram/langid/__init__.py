"""Language identification: the built-in model, and models of any labels made the same way."""
