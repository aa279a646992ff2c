"""Verifies that a primary contains everything in a copy, so that the copy is redundant."""
