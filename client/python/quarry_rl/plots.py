"""Pictures that the server draws, and the arrays behind them."""

import html
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl.checkpoints import FilePath, write_atomically


@dataclass(frozen=True)
class Plot:
    """`tables` has each table's columns by name, as `pandas.DataFrame` takes them."""

    title: str
    caption: str
    x_title: str
    y_title: str
    tables: dict[str, dict[str, NDArray[Any]]]


class Plots(Mapping[str, Plot]):
    """Plots by name, and the page that shows them. A notebook displays the page."""

    def __init__(self, plots: Iterable[pb.Plot], page: bytes) -> None:
        self.html = page.decode()
        self._plots = {plot.name: _unpack(plot) for plot in plots}

    def __getitem__(self, name: str) -> Plot:
        return self._plots[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._plots)

    def __len__(self) -> int:
        return len(self._plots)

    def __repr__(self) -> str:
        return f"Plots({list(self)})"

    def _repr_html_(self) -> str:
        page = html.escape(self.html)
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 40em; border: 0"></iframe>'

    def save(self, path: FilePath) -> Path:
        """Write the page, which needs no network."""
        return write_atomically(path, [self.html.encode()])


def _unpack(plot: pb.Plot) -> Plot:
    tables = {
        table.name: {
            column.name: np.array(column.texts or column.numbers) for column in table.columns
        }
        for table in plot.tables
    }
    return Plot(plot.title, plot.caption, plot.words["xTitle"], plot.words["yTitle"], tables)
