"""Plots of signals against time, for the console and for review."""
