"""The one counting engine: n-grams of any order, and counts by document or group."""
