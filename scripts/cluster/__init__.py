"""Checks of `--cluster` on real Ray nodes. They need Linux, root, iproute2 and the extra."""
