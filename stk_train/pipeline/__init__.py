"""The only place where the parts meet. Each stage imports the heavy libraries once the checks before it pass."""
