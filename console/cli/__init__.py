"""The farhand command."""
