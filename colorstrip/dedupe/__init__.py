"""From verified pairs to groups, matches and coverage."""
