"""Scores learners' speech with SpeechBrain."""
