"""The model of the chip: memory, values, cores, pipes, and the order in which instructions run."""
