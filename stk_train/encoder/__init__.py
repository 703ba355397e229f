"""Load an encoder, run it with little padding, and embed texts."""
