"""Rushlight's speed beside its peers'. docs/performance.md gives the method and the figures."""
