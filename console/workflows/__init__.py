"""Training, studies, sweeps, the bench, review and forecasting."""
