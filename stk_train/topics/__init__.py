"""Arrays and texts become a topic model. Nothing here reads a disk or a recipe."""
