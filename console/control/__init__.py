"""Control schemes, a file each, and the parts that they share."""
