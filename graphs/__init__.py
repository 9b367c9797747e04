"""The shipped graphs and presets."""
