"""Taking out of a text what is not its words, and cutting it into documents."""
