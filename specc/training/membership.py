"""Which cluster this process belongs to, by the `TF_CONFIG` variable."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any

from specc.diagnostics import SpeccError, error
from specc.spec import Spec

_EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
_ROLES = ("chief", "worker")


@dataclass(frozen=True)
class Membership:
    roles: tuple[tuple[str, int], ...]  # each with its number of processes; the first process is the chief
    index: int

    @property
    def workers(self) -> int:
        return sum(count for _, count in self.roles)


def read_membership(spec: Spec) -> Membership | None:
    """None where this process is on its own."""
    text = os.environ.get("TF_CONFIG", "").strip()
    if not text and spec.train.distribute == "multi_worker":
        message = "`distribute: multi_worker` needs the TF_CONFIG variable, which is not set"
        raise error("bad-cluster", message, spec.train.at("distribute"), f"set TF_CONFIG='{_EXAMPLE}'")
    try:
        config = json.loads(text or "{}")
    except ValueError as failure:
        raise _bad(f"is not JSON: {failure}") from failure
    cluster = config.get("cluster", {}) if isinstance(config, dict) else None
    if not isinstance(cluster, dict):
        raise _bad("needs `cluster` to be a mapping of roles to lists of addresses")
    if not cluster:
        return None
    _check_addresses(cluster)
    roles = tuple((role, len(cluster[role])) for role in _ROLES if cluster.get(role))
    members = Membership(roles, _index(config.get("task"), cluster))
    return members if members.workers > 1 else None


def _check_addresses(cluster: dict[str, Any]) -> None:
    for role, listed in cluster.items():
        if role not in _ROLES:
            raise _bad(f"has the role `{role}`, but every process must be a `chief` or a `worker`")
        if not isinstance(listed, list) or not all(map(_is_address, listed)):
            raise _bad(f"needs `{role}` to be a list of HOST:PORT addresses")
    addresses = tuple(address for role in _ROLES for address in cluster.get(role, ()))
    if len(cluster.get("chief", ())) > 1 or len(set(addresses)) < len(addresses):
        raise _bad("lists more than one chief, or an address twice")


def _is_address(text: Any) -> bool:
    found = isinstance(text, str) and re.fullmatch(r"[^\s/]+:(\d{1,5})", text)
    return bool(found and 0 < int(found[1]) < 2**16)


def _index(task: Any, cluster: dict[str, Any]) -> int:
    role, index = (task.get("type"), task.get("index")) if isinstance(task, dict) else (None, None)
    if role not in _ROLES or type(index) is not int or not 0 <= index < len(cluster.get(role, ())):
        raise _bad("needs `task` to give the `type` and the `index` of one of the cluster's addresses")
    return index + (len(cluster.get("chief", ())) if role == "worker" else 0)


def _bad(problem: str) -> SpeccError:
    advice = f"write it as {_EXAMPLE}, or train alone with `--set train.distribute=none`"
    return error("bad-cluster", f"the TF_CONFIG variable {problem}", None, advice)
