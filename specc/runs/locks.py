"""Locks that the operating system lets go of when their process dies, so none is ever stale."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FOREVER = -1.0


@contextmanager
def locking(path: Path, patience: float = 0.0) -> Iterator[bool]:
    """Hold the lock for the block if it comes free within `patience` seconds, and say whether it did."""
    from filelock import FileLock, Timeout  # slow to import, and not needed to reject a spec

    lock = FileLock(path)
    with suppress(Timeout):
        lock.acquire(timeout=patience)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with locking(path) as acquired:
            return not acquired
    except OSError:
        return True  # another user's folder, where the lock cannot be tried
