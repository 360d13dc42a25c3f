"""Filters that turn a Bayer mosaic into a colour image."""
