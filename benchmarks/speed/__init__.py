"""Times hillclimb at every size, beside other tools. docs/speed.md has the method."""
