"""A query becomes a corpus file."""
