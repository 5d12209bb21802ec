"""Files to arrays and back, with their metadata."""
