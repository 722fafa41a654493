"""How pipes, and cores, wait for each other."""
