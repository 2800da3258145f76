"""The slave robot: its model, and the simulated arm."""
