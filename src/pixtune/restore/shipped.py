"""The models that come with pixtune."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pixtune.core.context import Context, Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Maps, Planes
from pixtune.model.model import Model, load
from pixtune.tiling.restorer import Restorer

MODELS = Path(__file__).with_name("models")


@cache
def shipped_model(name: str) -> Model:
    return load(MODELS / f"{name}.json")


def checked_method(method: str, methods: tuple[str, ...]) -> str:
    if method.lower() not in methods:
        raise PixtuneError(f"there is no method {method!r}; choose from: {', '.join(methods)}")
    return method.lower()


@dataclass(frozen=True)
class GreyOrColour(Restorer):
    """The shipped model `NAME-grey` or `NAME-colour`, whichever suits the image."""

    name: str

    def model(self, channels: int) -> Model:
        return shipped_model(f"{self.name}-{'colour' if channels == 3 else 'grey'}")

    def measure(self, sample: Array, known: Known) -> Context:
        return self.model(sample.shape[1]).measure(sample, known)

    def reach(self, context: Context) -> int | None:
        return self.model(context.shape[0]).reach(context)

    def align(self, context: Context) -> int:
        return self.model(context.shape[0]).align(context)

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        return self.model(len(planes)).restore(planes, context, workers)
