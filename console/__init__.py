"""Farhand's operator console."""
