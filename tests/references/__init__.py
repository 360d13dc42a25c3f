"""Slow, plain float64 versions of the kernels."""
