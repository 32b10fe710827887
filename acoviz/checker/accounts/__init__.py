"""The one account of each wait: what it finishes, what would go wrong without it, and the count that is safe."""
