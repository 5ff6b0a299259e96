"""Measure midwatch beside k9s, kubectl, stern and curl: `make bench`."""
