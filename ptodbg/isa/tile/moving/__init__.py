"""Tiles from one memory to another."""
