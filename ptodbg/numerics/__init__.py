"""Element types, rounding, saturation, and the maths that every instruction set shares."""
