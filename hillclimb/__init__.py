"""Point coding agents at a number. Get back a patch, and evidence that it is really better."""
