"""Measures and ratings of how fluently a child speaks."""
