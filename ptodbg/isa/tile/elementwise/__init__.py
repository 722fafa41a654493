"""Each element from those at its own index, or from one of its row or column."""
