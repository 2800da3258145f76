"""User studies: from a protocol to a report. Nothing here needs the window."""
