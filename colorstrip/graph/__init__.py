"""Which pairs of films are worth comparing, and what their comparisons add up to."""
