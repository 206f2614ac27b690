"""Encoders: fields to a model's inputs and targets, and its outputs back to the data's terms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from specc.data.binding import Feed
from specc.data.encoders.arrays import Array, Number
from specc.data.encoders.base import Encoder
from specc.data.encoders.categories import Class, Id, Labels
from specc.data.encoders.columns import Columns
from specc.data.encoders.images import Image
from specc.data.encoders.text import Text
from specc.data.fields import Selection, Want, matching

__all__ = ["Array", "Class", "Columns", "Encoder", "Id", "Image", "Labels", "Number", "Text"]

ENCODERS: dict[str, Any] = {e.kind: e for e in (Array, Class, Columns, Id, Image, Labels, Number, Text)}
_TARGET_WANTS: dict[object, Want] = {"sparse": "category", "one_hot": "category", "regression": "number"}


def restore_encoder(saved: Mapping[str, Any]) -> Encoder:
    return ENCODERS[saved["encoder"]](**{key: value for key, value in saved.items() if key != "encoder"})


def want_of(feed: Feed, field: str) -> Want:
    """How a table is to read a field, before there is a fitted encoder to say."""
    match feed.kind.name:
        case "columns":
            named = any(matching(pattern, [field]) for pattern in feed.names("categorical"))
            return "category" if named else "auto"
        case "field":
            return _TARGET_WANTS.get(feed.task, "auto")
        case "array":
            return "auto"
        case "labels" if len(feed.fields) > 1 or "*" in field:
            return "number"
        case "image":
            return "text"
    return ENCODERS[feed.kind.name].reads


def choose(feed: Feed, rows: Selection) -> Feed:
    """Give a bare field the encoder that fits its values and its loss."""
    if (
        feed.kind.name == "columns"
        and feed.task == "binary"
        and not feed.shared
        and len(feed.kind.arguments) == 1
    ):
        name = "labels" if len(feed.fields) > 1 else _encoder_for(feed, rows)
    else:
        name = _encoder_for(feed, rows) if feed.kind.name == "field" else feed.kind.name
    return replace(feed, kind=replace(feed.kind, name=name))


def _encoder_for(feed: Feed, rows: Selection) -> str:
    name, column = feed.fields[0], rows.source.columns[feed.fields[0]]
    if column.kind == "image":
        return "image"
    if not feed.is_target:
        return (
            "text"
            if column.kind == "text" and not rows.source.layout and not _listed(rows, name)
            else "array"
        )
    if np.prod(column.shape) > 1 or len(column.shape) > 1:
        return "array"
    if column.kind == "text":
        if feed.task == "binary" and feed.width != 1 and _holds(rows, name, "|;,["):
            return "labels"
        return "array" if _listed(rows, name) else "class"
    if feed.task in ("sparse", "one_hot") or feed.width == "data":
        return "class"
    whole = all(not np.any(np.nan_to_num(some[name]) % 1) for some in rows.slices())
    return "class" if feed.task == "binary" and whole else "number"


def _listed(rows: Selection, name: str) -> bool:
    first = str(rows.first()[name].flat[0])
    return first.startswith("[") and not first.strip("[]0123456789.,-+e ")


def _holds(rows: Selection, name: str, marks: str) -> bool:
    return any(mark in "".join(next(rows.slices()).categories(name)) for mark in marks)
