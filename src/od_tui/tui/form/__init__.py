"""A plugin's form."""
