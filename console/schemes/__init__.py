"""Control schemes: the interface in `base`, and the bundled ones, a file each."""
