"""Trials, checks, judges and the keep rule."""
