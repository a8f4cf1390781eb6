"""Scoring new recordings with a trained model."""
