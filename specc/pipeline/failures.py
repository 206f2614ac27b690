"""How a run ends badly: a message that says what to try, and a status in run.json."""

import errno
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from specc.diagnostics import Diagnostic, Position, SpeccError, printable
from specc.diagnostics.foreign import first_sentence, line_of_code
from specc.pipeline.resuming import resume_command
from specc.runs import Run, write_text
from specc.runs.record import now

_RESERVE_BYTES = 256 * 1024  # given back to a full disk, so that the failure can be recorded
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNREACHABLE = ("UnavailableError", "AbortedError", "CancelledError")


@contextmanager
def explaining(code: Sequence[Path]) -> Iterator[None]:
    try:
        yield
    except SpeccError, BrokenPipeError:
        raise
    except Exception as failure:
        raise SpeccError([_diagnose(failure, code)]) from failure


@contextmanager
def recording_the_end(run: Run, code: Sequence[Path], quiet: bool) -> Iterator[None]:
    try:
        with explaining(code), _reserving_space(run):
            yield
    except KeyboardInterrupt, BrokenPipeError:
        _record(run, "interrupted")
        if not quiet:
            print(f"\ninterrupted; to carry on:\n  {printable(resume_command(run, code))}", file=sys.stderr)
        raise
    except SpeccError as failure:
        first = failure.diagnostics[0]
        with suppress(OSError):  # the failure itself matters more than the record of it
            _record(run, "failed", first.message)
            write_text(run.error_file, "".join(traceback.format_exception(failure.__cause__ or failure)))
        if first.code == "diverged":  # a resumed run would take the same steps
            raise
        message = f"{run.folder} keeps its last good checkpoint, and the traceback in {run.error_file.name}"
        note = Diagnostic("resume", message, None, f"to carry on: {resume_command(run, code)}", "note")
        raise SpeccError([*failure.diagnostics, note]) from failure.__cause__
    else:
        _record(run, "finished")


def _record(run: Run, status: str, problem: str | None = None) -> None:
    run.update(status=status, error=problem, ended=now(), epochs=len(run.history()))


@contextmanager
def _reserving_space(run: Run) -> Iterator[None]:
    reserve = run.folder / ".reserve"
    try:
        reserve.unlink(missing_ok=True)
        reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros take no room on a disk that compresses
        yield
    finally:
        reserve.unlink(missing_ok=True)


def _diagnose(failure: Exception, code: Sequence[Path]) -> Diagnostic:
    text, kind = str(failure), type(failure).__name__
    # HDF5 and TensorFlow raise errors of their own, with the system's words inside.
    if full := [reason for reason in map(os.strerror, _NO_SPACE) if reason in text]:
        return Diagnostic("disk-full", f"the disk takes no more: {full[0]}", None, "free some space on it")
    if isinstance(failure, MemoryError) or kind == "ResourceExhaustedError":
        advice = "lower `train.batch_size`, shrink the model or its inputs, or free memory on the machine"
        return Diagnostic("out-of-memory", f"out of memory: {first_sentence(failure)}", None, advice)
    if "Collective ops is aborted" in text or (kind in _UNREACHABLE and "/job:" in text):
        advice = "see the other workers' logs for the cause, then start all workers again with --resume"
        return Diagnostic("worker-lost", "another worker has stopped or cannot be reached", None, advice)
    if position := line_of_code(failure, code):
        return Diagnostic(
            "code-failed", f"{kind}: {first_sentence(failure)}", position, "fix this line of the --code file"
        )
    if isinstance(failure, OSError):
        position = Position(str(failure.filename)) if failure.filename else None
        return Diagnostic("file", failure.strerror or text, position, "check the path and its permissions")
    advice = "if the message does not point at the spec or the data, try `--set train.plan=fit`"
    return Diagnostic("training-failed", f"{kind}: {first_sentence(failure)}", None, advice)
