"""The changes that end faults."""
