"""Fitting a model to examples."""
