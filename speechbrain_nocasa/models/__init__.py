"""Model folders, backbones, compiled graphs, and the shipped models."""
