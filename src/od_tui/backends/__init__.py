"""What a front may ask for, met locally or by a remote daemon."""
