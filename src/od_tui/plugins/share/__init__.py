"""Pack a plugin, publish it on GitHub, or offer it to Open Design."""
