"""The types of values, as JSON Schemas.

Each has a `title` that completes "must be ...", and takes a `$` string too. Alternatives are told apart by
`if`, never by `oneOf`, so that a wrong value gives one error about the alternative that was meant.
"""

from typing import Any

Schema = dict[str, Any]

REFERENCE = r"^\$"


def typed(title: str, *types: str, **rules: Any) -> Schema:
    """A value of one of `types`. JSON Schema applies each rule only to the type that it is about."""
    if "string" in types:
        return {"title": title, "type": list(types), **rules}
    return {"title": title, "type": [*types, "string"], "pattern": REFERENCE, **rules}


def choice(*options: Any, pattern: str = REFERENCE) -> Schema:
    names = ", ".join("null" if option is None else str(option) for option in options)
    return {
        "title": f"one of {names}",
        "anyOf": [{"enum": list(options)}, {"type": "string", "pattern": pattern}],
    }


def list_of(item: Schema, title: str = "a list", **rules: Any) -> Schema:
    return typed(title, "array", items=item, **rules)


def mapping_of(item: Schema, title: str = "a mapping", **rules: Any) -> Schema:
    return typed(title, "object", additionalProperties=item, **rules)


def record(properties: dict[str, Schema], required: tuple[str, ...] = ()) -> Schema:
    needed = {"required": list(required)} if required else {}
    return typed("a mapping", "object", properties=properties, additionalProperties=False, **needed)


def when(json_type: str, then: Schema, otherwise: Schema) -> Schema:
    return {"if": {"type": json_type}, "then": then, "else": otherwise}


def one_or_list(item: Schema) -> Schema:
    return when("array", {"items": item}, item)


def nullable(schema: Schema) -> Schema:
    if "type" in schema:
        return {**schema, "type": [*dict.fromkeys([*schema["type"], "null"])]}
    return when("null", {}, schema)


def kind(family: str) -> Schema:
    return {"$ref": f"#/definitions/{family}"}


def described(schema: Schema, description: str) -> Schema:
    # Draft 7 ignores what stands beside `$ref`, but editors still show it.
    return {**schema, "description": description}


ANY: Schema = {}
BOOLEAN = typed("true or false", "boolean")
TEXT = typed("text", "string")
INTEGER = typed("a whole number", "integer")
COUNT = typed("a whole number of 1 or more", "integer", minimum=1)
NATURAL = typed("a whole number of 0 or more", "integer", minimum=0)
NUMBER = typed("a number", "number")
POSITIVE = typed("a number above 0", "number", exclusiveMinimum=0)
NON_NEGATIVE = typed("a number of 0 or more", "number", minimum=0)
FRACTION = typed("a number from 0 to 1", "number", minimum=0, maximum=1)
RATE = typed("a number from 0 to below 1", "number", minimum=0, exclusiveMaximum=1)
PATH = typed("a path", "string", format="path", minLength=1)
EXPRESSION = typed("an expression", "string", "number", format="expression")
FIELD = typed("the name of a field", "string", "integer", format="name")
ACTIVATION = kind("activation")
DTYPE = choice(
    "float32", "float64", "float16", "bfloat16", "int8", "int16", "int32", "int64", "uint8", "bool", "string"
)
