"""The agent that uses no model: it fills in templates and critiques by real checks."""
