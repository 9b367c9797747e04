"""The scheduler: walks graphs, batches model calls, caches and records the trace."""
