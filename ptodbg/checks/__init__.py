"""Observers of accesses and synchronisation, one kind of finding a file."""
