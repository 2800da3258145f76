"""Finding, reading and re-running recordings, for the Review workspace."""
