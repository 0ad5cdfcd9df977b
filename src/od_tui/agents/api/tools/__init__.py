"""The tools that the loop offers to a model."""
