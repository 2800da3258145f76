"""The Predictors workspace."""
