"""A backend is the settings under a graph's `models:` entry, and the way to load the model they describe."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar

from heeflow.models.cache import Cache
from heeflow.models.roles import Model
from heeflow.plugins import Settings, import_installed, import_package

ROLES = ("detector", "encoder", "vlm")


def _no_other_models(name: str) -> Model:
    raise LookupError(f"no model named {name!r} is loaded")


@dataclass(frozen=True)
class Host:
    """What a backend is given to load with."""

    device: str = "cpu"
    cache: Cache = field(default_factory=Cache)
    model: Callable[[str], Model] = _no_other_models
    """Gives another of the graph's models by name, for a backend built on one."""


_REGISTERED: dict[tuple[str, str], type["Backend"]] = {}


class Backend(Settings, ABC):
    """Subclass it, set `role` and `use`, and write `load`. Importing the subclass must not import torch."""

    role: ClassVar[str]
    use: ClassVar[str]
    """The name that a graph gives as `use:`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "use" in vars(cls):
            _REGISTERED[cls.role, cls.use] = cls

    @abstractmethod
    def load(self, host: Host) -> Model: ...

    def check(self) -> None:
        """Raise if `load` is bound to fail. All of a graph's models are checked before any of them loads."""

    def risk(self) -> str | None:
        """What the user must agree to before it loads, such as "sends images to example.com"."""
        return None

    def builds_on(self) -> tuple[str, ...]:
        """Names of the other models that `load` asks the host for."""
        return ()


@cache
def _import_backends() -> None:
    import_package("heeflow.models.backends")
    import_installed()


def backends(role: str) -> dict[str, type[Backend]]:
    """Every known backend for a role, by its `use` name."""
    _import_backends()
    return {use: backend for (its_role, use), backend in _REGISTERED.items() if its_role == role}
