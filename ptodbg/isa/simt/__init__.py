"""SIMT, as PTO and Ascend C spell it. `engine` runs the scalar ops of both for a whole block of threads."""
