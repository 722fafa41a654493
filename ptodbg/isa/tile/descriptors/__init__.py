"""Tiles, views and pointers as names for memory, and their single elements."""
