"""Sweeps: a grid of scenario keys and seeds, run in virtual time."""
