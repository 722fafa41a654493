"""Copies to and from UB that are more than bursts: NDDMA, slices, fractals and fills."""
