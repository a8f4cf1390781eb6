"""What finished runs predict, and what is made of several."""
