"""The vocabulary that every other part shares: arrays, contexts, frames, ranges and kernels."""
