"""Moving redundant copies to quarantine, putting them back, and deleting them for good."""
