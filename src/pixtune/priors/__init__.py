"""Gaussian mixtures over image patches."""
