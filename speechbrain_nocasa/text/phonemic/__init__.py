"""Languages that are spelled as they sound, read through Epitran."""
