"""What the chip computes. A unit knows the targets and no syntax; every spelling calls the same one."""
