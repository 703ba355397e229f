"""The typed recipe and its loader. Nothing here imports torch, so help and mistakes are answered at once."""
