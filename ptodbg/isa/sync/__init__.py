"""Synchronisation between pipes and between cores."""
