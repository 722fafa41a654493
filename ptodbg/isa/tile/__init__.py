"""PTO tile instructions."""
