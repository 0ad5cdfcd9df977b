"""One `Agent` protocol, and an adapter for each wire format."""
