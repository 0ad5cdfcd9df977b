"""Agents that are programs, started once for each turn."""
