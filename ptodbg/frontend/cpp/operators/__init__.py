"""What the build of an Ascend C operator does to its kernel: defines, tiling, task types, the workspace."""
