"""Deblurring: point spread functions, the solver, and the filters built on it."""
