"""Measure od-tui from outside, through a pty, against a bare Textual app. Run with `make bench`."""
