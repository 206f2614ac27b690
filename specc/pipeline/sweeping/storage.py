"""Where a study is kept. A password in its URL reaches the database driver and nothing else."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage

from specc.diagnostics import error
from specc.diagnostics.foreign import first_sentence

_EXAMPLE = "postgresql://USER@HOST/DATABASE"
_ATTEMPTS = 5
_CONNECT_SECONDS = 10
_SECRET_OPTIONS = ("password", "sslpassword")


@dataclass(frozen=True)
class Address:
    url: sqlalchemy.URL = field(repr=False)

    @property
    def is_shared(self) -> bool:
        return self.url.get_backend_name() != "sqlite"

    def __str__(self) -> str:
        public = self.url.difference_update_query(_SECRET_OPTIONS)._replace(password=None)
        return public.set(drivername=public.get_backend_name()).render_as_string()


def embedded(folder: Path) -> Address:
    return Address(sqlalchemy.URL.create("sqlite", database=str(folder.resolve() / "study.db")))


def shared(text: str) -> Address:
    advice = f"write it as {_EXAMPLE}, with the password in PGPASSWORD or ~/.pgpass"
    try:
        url = sqlalchemy.make_url(text)
    except sqlalchemy.exc.ArgumentError, ValueError:
        raise error("storage", "--storage is not a URL", None, advice) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise error("storage", "--storage takes a PostgreSQL URL", None, advice)
    if len(re.findall("@", text.partition("?")[0])) > 1 and "@" not in (url.username or ""):
        # What follows a bare @ in a password is read as the host, which messages show.
        raise error("storage", "--storage has more than one @", None, "write an @ in a password as %40")
    return Address(url.set(drivername="postgresql+psycopg"))


@contextmanager
def connected(address: Address) -> Iterator[RDBStorage]:
    try:
        storage = _connect(address)
        try:
            yield storage
        finally:
            storage.remove_session()
            storage.engine.dispose()
    except (sqlalchemy.exc.SQLAlchemyError, StorageInternalError) as failure:
        cause = first_sentence(failure.__cause__ or failure)
        advice = "check the server, the URL and the password" if address.is_shared else "check the disk"
        raise error("storage", f"cannot use the study at {address}: {cause}", None, advice) from None


def _connect(address: Address) -> RDBStorage:
    url = address.url.render_as_string(hide_password=False)
    waits = {"connect_timeout": _CONNECT_SECONDS} if address.is_shared else {"timeout": 60}
    options = {"connect_args": waits, "pool_pre_ping": address.is_shared}  # a trial may outlast a connection
    for _ in range(_ATTEMPTS - 1):
        try:
            return RDBStorage(url, options)
        except sqlalchemy.exc.IntegrityError, sqlalchemy.exc.ProgrammingError:
            time.sleep(0.5)  # another machine is making the same tables
    return RDBStorage(url, options)
