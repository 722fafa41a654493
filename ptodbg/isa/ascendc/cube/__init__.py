"""Ascend C on the cube: L1 and the L0 memories, Mmad, and Fixpipe."""
