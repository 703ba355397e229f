"""Files, folders and datasets become a Corpus."""
