"""What a client must do for itself when the daemon is Open Design."""
