"""Fitting and training. Nothing here is needed to run a predictor."""
