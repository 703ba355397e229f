"""Tune a sentence encoder on domain text without labels, and keep the checkpoint that clusters best."""
