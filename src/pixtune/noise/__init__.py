"""Measuring and describing noise."""
