"""The server's key and limits."""

from dataclasses import dataclass, field

KEY_VARIABLE = "HEEFLOW_API_KEY"
MAX_BODY_MB = 128
MAX_QUEUE = 32


@dataclass(frozen=True)
class Settings:
    key: str = field(default="", repr=False)
    max_body_mb: int = MAX_BODY_MB
    max_queue: int = MAX_QUEUE
    """Requests under way or waiting."""
    stall_seconds: float = 60
    """An upload that stops for this long gives up its place in the queue."""

    @property
    def max_body_bytes(self) -> int:
        return self.max_body_mb * 1024**2
