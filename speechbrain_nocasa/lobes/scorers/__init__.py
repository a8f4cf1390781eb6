"""Networks that rate a clip against its prompt."""
