"""Builds labelled libraries from real footage, and scores colorstrip on them."""
