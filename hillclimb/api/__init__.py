"""What `import hillclimb` offers. The command line does nothing that these cannot."""
