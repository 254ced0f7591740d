"""What every layer shares: values, settings, files and the cache."""
