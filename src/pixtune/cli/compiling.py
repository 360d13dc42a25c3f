"""Saying why a first run is slow."""

import functools
import logging
from collections.abc import Callable
from typing import Any


def announcing_compilation(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command, with a message when Numba first compiles a kernel that its cache lacks."""

    @functools.wraps(command)
    def announcing(**options: Any) -> Any:
        from numba.core import event

        class Announcer(event.Listener):
            said = False

            def on_start(self, _: event.Event) -> None:
                if not self.said:
                    self.said = True
                    logging.getLogger("pixtune").info("compiling for this processor; later runs start at once")

            def on_end(self, _: event.Event) -> None:
                pass

        with event.install_listener("numba:compile", Announcer()):
            return command(**options)

    return announcing
