"""Ascend C. Here are its tensors and scalar calls; each folder is one part of its library."""
