"""The Bench workspace."""
