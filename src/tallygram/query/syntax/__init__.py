"""Reading each syntax of queries into one kind of pattern."""
