"""The one settings model behind scenario files, overrides, panels and recordings."""
