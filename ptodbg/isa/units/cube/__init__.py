"""The cube path on raw memory: into L1, on to L0A and L0B, through MAD, and out of L0C."""
