"""The file that `quarryd credentials` prints."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from quarry_rl.errors import InvalidArgumentError


@dataclass(frozen=True)
class Credentials:
    address: str
    token: str = field(repr=False)
    # PEM roots; empty for the system's.
    certificate: str = field(repr=False)
    # The name on the certificate, if it is not the address's.
    server_name: str

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Credentials":
        advice = "`quarryd credentials` prints a good one"
        try:
            entries = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise InvalidArgumentError(f"{path} is not a JSON file ({error}); {advice}") from None

        def text(key: str, *, needed: bool) -> str:
            value = entries.get(key, "") if isinstance(entries, dict) else ""
            if not isinstance(value, str) or (needed and not value.strip()):
                raise InvalidArgumentError(f'{path} has no text for "{key}"; {advice}')
            return value.strip()

        return cls(
            text("address", needed=True),
            text("token", needed=True),
            text("certificate", needed=False),
            text("server_name", needed=False),
        )
