"""A finished run's model becomes a repository on the Hub."""
