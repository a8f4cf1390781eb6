"""`nocasa serve`: the scorers over HTTP, and a page for learners."""
