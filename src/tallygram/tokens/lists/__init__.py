"""Finding the words and phrases of a list among tokens, to remove, merge or count them."""
