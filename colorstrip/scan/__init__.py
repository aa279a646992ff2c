"""From paths to stored fingerprints."""
