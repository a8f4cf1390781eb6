"""Safe writes, and hashes."""
