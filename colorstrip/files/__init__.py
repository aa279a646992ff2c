"""Files on a disk: who they are, where they are, and what they belong to."""
