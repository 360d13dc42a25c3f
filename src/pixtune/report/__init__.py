"""The HTML page that shows what a model does and what it learned."""
