"""Training: one Brain for each kind, and what surrounds it."""
