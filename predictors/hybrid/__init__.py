"""Farhand's own predictor: a learned prior for hand motion, and what adapts it online."""
