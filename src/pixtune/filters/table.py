"""Every filter that `train` and a model file can name."""

from pixtune.core.names import TASKS
from pixtune.core.parts import Table
from pixtune.filters.base import Filter

FILTERS: Table[Filter] = Table(
    "pixtune.filters",
    "filter",
    {
        "nlm": "nlm_filter:Nlm",
        **{name: place for task in TASKS for name, place in task.FILTERS.items()},
    },
)
