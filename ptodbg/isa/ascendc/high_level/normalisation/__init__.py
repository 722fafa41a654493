"""LayerNorm and its kin. Each works in f32, and scales its sums by a factor from the tiling."""
