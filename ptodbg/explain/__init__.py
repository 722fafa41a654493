"""Questions about a run: why an element has its value, who wrote it, and where two runs diverge."""
