"""Training and scoring predictors on motion files, and in the shadow of a live run."""
