"""Models that torch runs on this machine. Importing any module here imports torch."""
