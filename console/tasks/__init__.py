"""The tasks, a file each. Scoring imports this package, so this file must import nothing."""
