"""Conformance suites for plugins, and the policy arena."""
