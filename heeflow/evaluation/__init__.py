"""Question sets, scoring, distributed runs and comparison."""
