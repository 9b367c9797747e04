"""`use: dino-x`: the paper's detector, which is offered only as a paid web service."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field

from heeflow.models.backend import Backend, Host
from heeflow.models.roles import DetectorModel
from heeflow.models.services.access import check_url, read_key

TOKEN_VARIABLE = "DINOX_API_KEY"


class DinoX(Backend):
    """DINO-X over HTTP. The token is read from DINOX_API_KEY, and every result is kept on disk."""

    role = "detector"
    use = "dino-x"

    name: str = "DINO-X-1.0"
    """The service's name for the model."""
    url: str = "https://api.deepdataspace.com"
    """The service's address."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.25
    """The lowest score kept."""
    iou: Annotated[float, Field(ge=0, le=1)] = 0.8
    """Of two boxes that overlap by more than this, the surer is kept."""
    side: Annotated[int, Field(ge=64, le=4096)] = 1536
    """A larger view is shrunk until this is its longer side."""
    concurrency: Annotated[int, Field(ge=1, le=64)] = 4
    """How many requests may be under way at once."""
    timeout: Annotated[float, Field(gt=0, le=3600)] = 30
    """Seconds of silence after which a request is given up."""
    retries: Annotated[int, Field(ge=0, le=10)] = 3
    """How often a request is tried again after a stall, a dropped connection, a 429 or a 5xx."""
    deadline: Annotated[float, Field(gt=0, le=3600)] = 120
    """Seconds to wait for a submitted task."""

    def __post_init__(self) -> None:
        check_url(self.url)

    def risk(self) -> str:
        return f"sends images and the DINO-X token to {urlsplit(self.url).netloc}"

    def load(self, host: Host) -> DetectorModel:
        from heeflow.models.services.dino_x import DinoXDetector

        return DinoXDetector(self, read_key(TOKEN_VARIABLE, "DINO-X"))
