"""The helper process that starts a command, watches it and ends all that it started.

A warden runs under `python -I -S` with this folder as a top-level package, so that it starts fast and
stays small. Hence its modules import each other relatively, and nothing else from hillclimb.
"""
