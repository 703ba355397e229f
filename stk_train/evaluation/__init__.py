"""Arrays become a map, clusters, scores and a winner."""
