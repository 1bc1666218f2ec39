"""Loading of settings from flags, environment variables, the settings file and the home directory."""
