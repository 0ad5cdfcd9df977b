"""Folder in, `Plugin` out: parse, lint, index, search, watch, install and share."""
