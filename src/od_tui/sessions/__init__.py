"""The event log, the fold from events to run state, the store, workspaces and checkpoints."""
