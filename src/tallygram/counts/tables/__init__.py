"""N-gram counts as the tables that users get."""
