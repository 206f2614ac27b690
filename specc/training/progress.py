"""Progress on stderr: a line for each epoch and, on a terminal, a live bar under them."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any

from specc.diagnostics import printable
from specc.runs import scores_in_line
from specc.training.history import NOT_LOGS, History, column_order
from specc.training.keeping import Keeping
from specc.training.pausing import Logs, Pausing, Place

_REDRAW_SECONDS = 0.1  # drawing takes longer than an epoch of a small table does


class Lines(Pausing):
    def __init__(self, history: History, keeping: Keeping) -> None:
        super().__init__()
        self._history = history
        self._keeping = keeping

    def say(self, line: str) -> None:
        print(printable(line), file=sys.stderr, flush=True)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        *earlier, row = self._history.rows[-2:]
        scores = {key: value for key, value in row.items() if key not in NOT_LOGS}
        if not earlier or earlier[0]["learning_rate"] == row["learning_rate"]:
            del scores["learning_rate"]
        best = self._keeping.best
        mark = "  best" if best and best.epoch == row["epoch"] else ""
        self.say(f"{self._counted(epoch)}  {scores_in_line(scores)}  {row['seconds']:.2f}s{mark}")

    def _counted(self, epoch: int) -> str:
        last = str(self.params["epochs"])
        return f"epoch {epoch + 1:>{len(last)}}/{last}"


class Bar(Lines):
    def __init__(self, history: History, keeping: Keeping) -> None:
        from rich import progress  # not worth importing for a pipe
        from rich.console import Console
        from rich.table import Column

        super().__init__(history, keeping)
        self.display = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(bar_width=None, table_column=Column(ratio=1)),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn(
                "{task.fields[scores]}", markup=False, table_column=Column(ratio=2, no_wrap=True)
            ),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            expand=True,
        )
        self._task = self.display.add_task("compiling", total=None, scores="")
        self._waiting: list[str] = []
        self._drawn_at = 0.0

    def say(self, line: str) -> None:
        self._waiting.append(printable(line))

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.display.reset(self._task, description="compiling")
        self.flush()

    def on_pause(self, place: Place, logs: Logs) -> None:
        self._draw(place, logs)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        super().on_epoch_end(epoch, logs)
        self._draw(Place(epoch, self.params["steps"]), logs)

    def flush(self) -> None:
        if self._waiting:
            self.display.console.out("\n".join(self._waiting), highlight=False)
            self._waiting.clear()
        self.display.refresh()
        self._drawn_at = time.monotonic()

    def _draw(self, place: Place, logs: Mapping[str, Any]) -> None:
        """The bar counts the steps of all epochs, so that the time left is the whole phase's."""
        if time.monotonic() - self._drawn_at < _REDRAW_SECONDS:
            return
        steps = self.params["steps"]
        scores = {key: logs[key] for key in sorted(logs, key=column_order) if key != "learning_rate"}
        self.display.update(
            self._task,
            description=self._counted(place.epoch),
            completed=place.epoch * steps + place.batch,
            total=self.params["epochs"] * steps,
            scores=printable(scores_in_line(scores)),
        )
        self.flush()


class Silence(Lines):
    def say(self, line: str) -> None:
        """A sweep's trials and all workers but the chief leave the screen alone."""


@contextmanager
def showing_progress(history: History, keeping: Keeping, quiet: bool) -> Iterator[Lines]:
    # Keras's callbacks print their news to stdout, which is for results.
    with redirect_stdout(sys.stderr):
        if quiet or not sys.stderr.isatty():
            yield (Silence if quiet else Lines)(history, keeping)
            return
        bar = Bar(history, keeping)
        with bar.display:
            try:
                yield bar
            finally:
                bar.flush()
