"""The cube path of the PTO micro-instructions: into L1, on to L0, the matrix product, and out of L0C."""
