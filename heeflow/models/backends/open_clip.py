"""`use: open_clip`: any image-text encoder of the open_clip library."""

from heeflow.models.backend import Host
from heeflow.models.backends.transformers import LocalBackend
from heeflow.models.roles import Model


class OpenClip(LocalBackend):
    """An open_clip model. `name` is a hub id, a folder or, with `pretrained`, an architecture such as ViT-B-32."""

    role = "encoder"
    use = "open_clip"

    pretrained: str | None = None
    """For an architecture: the tag of published weights, or a checkpoint file."""

    def check(self) -> None:
        from heeflow.models.local.open_clip_encoder import check_open_clip

        check_open_clip(self)

    def build(self, host: Host) -> Model:
        from heeflow.models.local.open_clip_encoder import load_open_clip

        return load_open_clip(self, host)
