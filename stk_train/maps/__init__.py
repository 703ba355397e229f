"""t-SNE maps, and the places of further points on them."""
