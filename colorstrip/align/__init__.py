"""Compares two fingerprints. It reads no file and no store."""
