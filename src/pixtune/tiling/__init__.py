"""Cutting work into tiles and running it on threads."""
