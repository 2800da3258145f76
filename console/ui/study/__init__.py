"""The Study workspace."""
