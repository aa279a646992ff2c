"""Records, time ranges and errors: the types that every other package speaks in."""
