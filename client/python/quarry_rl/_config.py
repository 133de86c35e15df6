"""From Python's arguments to a session's config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from quarry_rl import messages as pb
from quarry_rl._arguments import whole
from quarry_rl._connection import Connection
from quarry_rl.errors import InvalidArgumentError

Options = Mapping[str, Any]


def option_texts(options: Options | None) -> dict[str, str]:
    """Options as the server reads them. One that is None keeps its default."""

    def text(value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return "true" if value else "false"
        if isinstance(value, Mapping):
            # Points and ranges by name: {"x": 0.5} or {"x": (-1, 1)}.
            return ", ".join(f"{k}={'..'.join(map(str, np.ravel(v)))}" for k, v in value.items())
        if isinstance(value, list | tuple):
            # The rows of a map, or a list of numbers.
            return ("\n" if all(isinstance(item, str) for item in value) else ",").join(
                map(str, value)
            )
        return str(value)

    # A trailing underscore makes `lambda` a legal keyword.
    return {
        name.removesuffix("_"): text(value)
        for name, value in (options or {}).items()
        if value is not None
    }


def environment_options(
    connection: Connection, env: str, options: Options | None
) -> tuple[dict[str, str], dict[str, bytes]]:
    """The options as text, and the contents of those that name a file."""
    plain = dict(options or {})
    if not plain:
        return {}, {}
    request = pb.ListEnvironmentsRequest()
    catalog = connection.call("ListEnvironments", request, pb.ListEnvironmentsResponse)
    files = {
        option.name: Path(plain.pop(option.name)).read_bytes()
        for info in catalog.environments
        if env.lower() in map(str.lower, (info.name, *info.aliases))
        for option in info.options
        if option.type == pb.OptionInfo.TYPE_FILE and plain.get(option.name) is not None
    }
    return option_texts(plain), files


def goal_message(text: str | None, options: Options | None) -> pb.Goal | None:
    if text is None and not options:
        return None
    return pb.Goal(text=text, options=option_texts(options))


def player_message(player: str | pb.Player, options: Options | None = None) -> pb.Player:
    message = pb.Player(options=option_texts(options))
    message.MergeFrom(pb.Player(name=player) if isinstance(player, str) else player)
    return message


def target_message(steps: int | None, episodes: int | None, solved: bool) -> pb.Target | None:
    """None if there is no limit."""
    if steps is None and episodes is None and not solved:
        return None
    return pb.Target(
        steps=None if steps is None else whole(steps, "steps", 1),
        episodes=None if episodes is None else whole(episodes, "episodes", 1),
        solved=solved,
    )


def checks_kind(checks: pb.Checks | str) -> Any:
    """As a config takes it, from a constant or from the word that `quarry train --checks` takes."""
    if not isinstance(checks, str):
        return checks
    name = "CHECKS_" + checks.upper().removeprefix("CHECKS_")
    if name not in pb.Checks.keys():  # noqa: SIM118
        raise InvalidArgumentError(f"checks is {checks!r}; choose quick, full or none")
    return name
