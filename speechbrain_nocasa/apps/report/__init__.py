"""HTML for people: the report on a class, and the card of one recording."""
