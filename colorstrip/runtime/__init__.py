"""Worker processes that can be killed, and progress bars."""
