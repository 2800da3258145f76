"""The hardware bench: profiles, calibration, tests and their report."""
