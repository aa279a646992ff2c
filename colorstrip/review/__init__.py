"""The local page on which people compare copies and record their decisions."""
