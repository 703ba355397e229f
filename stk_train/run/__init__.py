"""The run folder: its identity, store, saved state, migration and tracking."""
