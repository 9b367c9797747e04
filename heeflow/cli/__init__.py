"""The heeflow command."""
