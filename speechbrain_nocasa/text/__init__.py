"""Prompts, and the letters or phones that models read them as."""
