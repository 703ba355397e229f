"""Silhouettes, noise floors, the search check, and the choice of a checkpoint."""
