"""The command, batch scoring, the report and the server: thin shells."""
