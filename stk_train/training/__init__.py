"""Batches, the loss and the one training loop."""
