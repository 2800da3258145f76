"""The slave robot and what it touches."""
