"""The one step from whatever a user gives to tokens: in memory, from a saved index, or in shards."""
