"""Replay files: a session recorded whole, and the player that shows it again."""
