"""The list of plugins."""
