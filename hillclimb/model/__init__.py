"""Frozen values, journal events, and the fold from events to state."""
