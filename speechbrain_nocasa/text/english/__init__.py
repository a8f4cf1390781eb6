"""English pronunciations: the dictionary, and numbers spoken out."""
