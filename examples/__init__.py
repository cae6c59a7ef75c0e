"""Short programs on real digits. Run one with `python -m examples.NAME`; each takes `--help`."""
