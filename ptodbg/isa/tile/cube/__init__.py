"""Matrix products of tiles."""
