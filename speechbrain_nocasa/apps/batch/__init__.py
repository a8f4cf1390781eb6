"""`nocasa batch`: scores a table of recordings."""
