"""Holding a tree against the JSON Schema, and saying what is wrong in a user's words."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from re import search
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from specc.catalogue import spec_schema, spellings
from specc.catalogue.advice import REFUSED, replacement, todays_spelling
from specc.catalogue.schema import LAYER_KEYS
from specc.catalogue.value_types import Schema
from specc.diagnostics import Collector, Diagnostic, Position, did_you_mean, listing, suggest
from specc.spec.limits import MAX_MISTAKES
from specc.spec.nodes import Node, Pending

_Mistake = tuple[Sequence[Any], Diagnostic]  # with the keys that lead to the node at fault


@cache
def _validator() -> Draft7Validator:
    return Draft7Validator(spec_schema())


def conform(node: Node, problems: Collector, schema: Schema | None = None, name: str = "the spec") -> Node:
    """Report what breaks the schema, and give the tree with those values made `Pending`.

    With a `schema`, params have been substituted, so a `$` string that is left is no longer excused.
    """
    if schema is None:
        failures = _validator().iter_errors(node.plain())
    else:
        failures = _validator().evolve(schema=schema).iter_errors(node.plain(_disarmed))
    result = node
    for failure in islice(failures, MAX_MISTAKES):
        for keys, diagnostic in _explain(failure, node, name):
            problems.add(diagnostic)
            result = result if failure.validator == "required" else _blank(result, keys)
    return result.holding(Pending()) if next(failures, None) else result


def unknown_kind(family: str, name: str, position: Position, others: Collection[str] = ()) -> Diagnostic:
    known = [*spellings(family), *others]
    if name in REFUSED:
        return Diagnostic("refused-kind", f"`{name}` cannot be used in a spec", position, REFUSED[name])
    if old := _old_spelling(name, known, position):
        return old
    if name in spellings(family):
        advice = f"write `{spellings(family)[name].name}` to give it arguments"
        return Diagnostic("unknown-kind", f"`{name}` works only as a bare name", position, advice)
    advice = (
        did_you_mean(name, known) or "docs/kinds.md lists the kinds; your own is `code.Name`, with `--code`"
    )
    return Diagnostic("unknown-kind", f"there is no {family} `{name}`", position, advice)


def _disarmed(node: Node) -> Any:
    return f"\\{node.value}" if isinstance(node.value, str) and node.value.startswith("$") else node.value


def _explain(failure: ValidationError, root: Node, root_name: str) -> Iterator[_Mistake]:
    keys = list(failure.absolute_path)
    node = root
    for key in keys:
        node = node.value[key]
    owner = next((f"`{key}`" for key in reversed(keys) if isinstance(key, str)), root_name)
    schema: Any = failure.schema
    family = schema.get("$comment")
    if failure.validator == "additionalProperties":
        for key in islice(_extra_keys(node, schema), MAX_MISTAKES):
            position = node.entries[key].key_place
            if family:
                yield [*keys, key], unknown_kind(family, key, position)
            else:
                yield [*keys, key], _unknown_key(key, schema["properties"], owner, position)
    elif failure.validator == "required":
        yield from ((keys, found) for found in _missing_keys(node, schema, owner))
    elif family and failure.validator == "anyOf":
        yield keys, unknown_kind(family, node.value, node.position)
    else:
        subject = f"an item of {owner}" if keys and isinstance(keys[-1], int) else owner
        yield keys, _wrong_value(node, schema, failure.validator, subject)


def _extra_keys(node: Node, schema: Schema) -> Iterator[str]:
    patterns = schema.get("patternProperties", ())
    for key in node.entries:
        if key not in schema.get("properties", ()) and not any(search(pattern, key) for pattern in patterns):
            yield key


def _old_spelling(name: str, known: Collection[str], position: Position) -> Diagnostic | None:
    today = todays_spelling(name)
    advice = f"write `{today}`" if today != name and today in known else replacement(name)
    return (
        Diagnostic("old-spelling", f"`{name}` is from an earlier Keras", position, advice) if advice else None
    )


def _unknown_key(key: str, known: Collection[str], owner: str, position: Position) -> Diagnostic:
    if old := _old_spelling(key, known, position):
        return old
    if key in LAYER_KEYS and owner.strip("`") in spellings("layer"):
        advice = f"`{key}` goes beside the kind, not among its arguments"
    elif not did_you_mean(key, known) and (home := _home_of(key)):
        advice = f"`{key}` belongs {home}"
    else:
        advice = suggest(key, known, "its keys") if known else "it takes none"
    return Diagnostic("unknown-key", f"{owner} has no key `{key}`", position, advice)


def _home_of(key: str) -> str | None:
    sections = spec_schema()["properties"]
    homes = (f"under `{name}`" for name, section in sections.items() if key in section.get("properties", ()))
    return "at the top of the spec" if key in sections else next(homes, None)


def _missing_keys(node: Node, schema: Schema, owner: str) -> Iterator[Diagnostic]:
    missing = [key for key in schema["required"] if key not in node.entries]
    meant = [todays_spelling(key) for key in node.entries if key not in schema.get("properties", ())]
    # A misspelt key has its own message.
    if missing := [key for key in missing if not did_you_mean(key, meant)]:
        yield Diagnostic(
            "missing-key", f"{owner} needs {listing(missing)}", node.key_place, f"add `{missing[0]}: ...`"
        )


def _wrong_value(node: Node, schema: Schema, rule: Any, subject: str) -> Diagnostic:
    if rule in ("minItems", "minProperties"):
        return Diagnostic("wrong-value", f"{subject} is empty", node.key_place, "fill it, or remove it")
    value, expected = node.value, schema["title"]
    advice = f"write {expected}"
    if value == "None":
        advice = "YAML spells it `null`"
    elif isinstance(value, str) and "boolean" in schema.get("type", ()):
        advice = "write `true` or `false`, without quotes"
    elif isinstance(value, str) and value.startswith("("):
        advice = "write a list with square brackets, as in [3, 3]"
    elif isinstance(value, str) and "anyOf" in schema:
        options = [option for option in schema["anyOf"][0]["enum"] if isinstance(option, str)]
        advice = did_you_mean(value, options) or advice
        expected = expected if len(expected) < 100 else "a name that Keras knows"
    found = {"dict": "a mapping", "list": "a list"}.get(type(value).__name__) or json.dumps(
        value, ensure_ascii=False
    )[:80]
    return Diagnostic("wrong-value", f"{subject} must be {expected}, but is {found}", node.place, advice)


def _blank(node: Node, keys: Sequence[Any]) -> Node:
    if not keys or isinstance(node.value, Pending):
        return node.holding(Pending())
    children = node.value.copy()
    children[keys[0]] = _blank(children[keys[0]], keys[1:])
    return node.holding(children)
