"""Text to tree. This stage knows the shape of a script, and nothing of what its names mean."""
