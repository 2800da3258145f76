"""The loop's rate."""

RATE_HZ = 1000
TICK_S = 1 / RATE_HZ
