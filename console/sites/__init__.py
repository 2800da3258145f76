"""The master site and the slave site."""
