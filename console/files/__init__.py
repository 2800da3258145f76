"""Readers for users' tables and motion files."""
