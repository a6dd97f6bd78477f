"""The one way to run a process: with limits, in a sandbox, and leaving no survivors."""
