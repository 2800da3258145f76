"""The loop's rate."""

RATE_HZ = 1000
TICK_S = 1 / RATE_HZ
SLACK_S = 1e-5  # In comparing times, so that rounding never costs a tick, even on a clock that counts from 1970.
