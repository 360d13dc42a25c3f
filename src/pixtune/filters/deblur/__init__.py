"""Deblurring: the solver, and the filters built on it."""
