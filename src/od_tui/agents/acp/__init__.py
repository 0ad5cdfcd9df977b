"""Agents that speak the Agent Client Protocol. One process serves every turn of a run."""
