"""Measure midwatch beside k9s and curl on one large cluster: `make bench`."""
