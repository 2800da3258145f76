"""The tick, its two sites, and the two clocks that run it."""
