"""Copies to, from and within UB: bursts, NDDMA, slices, fills, and the atomic stores."""
