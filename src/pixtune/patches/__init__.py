"""Finding similar patches."""
