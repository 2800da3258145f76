"""Forecasters of a link's delay. Unlike a hand's position, it is noisy, spikes, and returns to a level."""
