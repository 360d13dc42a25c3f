"""Point spread functions, convolution, and what is known of a blurred image."""
