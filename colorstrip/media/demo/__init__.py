"""Made-up films, for the demo library and for tests."""
