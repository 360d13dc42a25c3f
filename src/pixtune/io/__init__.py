"""Reading and writing files, with their metadata."""
