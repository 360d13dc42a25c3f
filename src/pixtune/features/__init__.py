"""Local measurements of an image, from which a model predicts parameters."""
