"""How a stage was trained and what it scored."""

from typing import Literal

from msgspec import Struct


class Scores(Struct, frozen=True, forbid_unknown_fields=True):
    """Means over the held-out data. None where there is no such score, or it is not finite."""

    input: float | None
    best_global: float | None
    adaptive: float | None


class Training(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    metric: str
    higher_is_better: bool
    optimizer: str
    seed: int
    images: int
    held_out: Scores
    estimated: bool = False
    """The scores are estimates, made without clean images."""

    kept: Literal["adaptive", "global"]
    global_setting: dict[str, float]
    curve: list[tuple[int, float]]
    """Runs of the filter, and the score then on fixed crops of the training images."""

    interrupted: bool = False

    def summary(self) -> str:
        """One line for people."""
        scores = {
            "input": self.held_out.input,
            "best global": self.held_out.best_global,
            "adaptive": self.held_out.adaptive,
        }
        digits = 2 if self.metric == "psnr" else 4
        listed = ", ".join(f"{name} {score:.{digits}f}" for name, score in scores.items() if score is not None)
        return f"held-out {self.metric}{' (an estimate)' if self.estimated else ''}: {listed}"
