"""Jobs of several steps that more than one front offers, built on a backend."""
