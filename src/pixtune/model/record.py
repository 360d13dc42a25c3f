"""How a stage was trained and what it scored."""

from typing import Literal

from msgspec import Struct


def format_score(score: float, metric: str) -> str:
    return f"{score:.2f}" if metric == "psnr" else f"{score:#.4g}"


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

    white_noise: bool = True
    """No training image had correlated noise. Such noise is then removed scale by scale."""

    def summary(self) -> str:
        """One line for people."""
        scores = {
            "input": self.held_out.input,
            "best global": self.held_out.best_global,
            "adaptive": self.held_out.adaptive,
        }
        listed = ", ".join(
            f"{name} {format_score(score, self.metric)}" for name, score in scores.items() if score is not None
        )
        note = " (an estimate)" if self.estimated else "" if self.higher_is_better else " (lower is better)"
        return f"held-out {self.metric}{note}: {listed}"
