"""The impaired network between the sites."""
