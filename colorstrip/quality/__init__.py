"""Which copy of a film is the best, and whether it holds all of another."""
