"""Readers of other tools' problems. Each turns a folder into the keys of a `hillclimb.toml`."""
