"""The backend for a remote daemon: Open Design, or `od-tui serve`."""

from od_tui.backends.daemon.backend import DaemonBackend

__all__ = ["DaemonBackend"]
