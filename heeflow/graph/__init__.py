"""Loading, checking and drawing graphs, and the protocol that operators follow."""
