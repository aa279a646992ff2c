"""The page's requests, by subject."""
