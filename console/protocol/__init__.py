"""Packets between the sites, and the signals that are recorded."""
