"""A search or a run as HTML, pictures and plots."""
