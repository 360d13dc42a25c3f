"""Every filter that `train` and a model file can name."""

from pixtune.core.names import TASKS
from pixtune.core.parts import Table
from pixtune.filters.base import Filter

FILTERS: Table[Filter] = Table(
    "pixtune.filters",
    "filter",
    {
        "nlm": "nlm_filter:Nlm",
        "epll": "epll_filter:Epll",
        "epll-rule": "epll_rule:EpllRule",
        "groups": "group_filter:Groups",
        "touch-up": "touch_up_filter:TouchUp",
        **{name: place for task in TASKS for name, place in task.FILTERS.items()},
    },
)
