"""Recordings: writing, reading, export and metrics."""
