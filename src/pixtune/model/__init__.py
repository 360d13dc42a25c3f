"""Stages, the rules that turn features into maps, and the model file."""
