"""Time colorstrip beside its peers. Run `python -m scripts.benchmark --help` in the checkout."""
