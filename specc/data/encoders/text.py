"""The `text` encoder: Keras's TextVectorization, with its vocabulary kept as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from specc.data.binding import Feed
from specc.data.encoders.base import Encoder, Tensor, Tensors, common
from specc.data.fields import Rows, Selection, as_categories
from specc.diagnostics import error

DEFAULT_TOKENS = 20_000
_LONGEST_BY_DEFAULT = 2_000
_TYPESET = {
    "\u00a0\u202f": " ",
    "\u2018\u2019": "'",
    "\u201c\u201d": '"',
    "\u2013\u2014": "-",
    "\u2026": "...",
}
_TEXT_BYTES = 4096  # a guess at one text, to size the slices


@dataclass(frozen=True, kw_only=True)
class Text(Encoder):
    kind = "text"
    reads = "text"

    options: Mapping[str, Any]  # TextVectorization's
    words: Sequence[str] = ()
    idf: Sequence[float] | None = None

    @classmethod
    def fit(cls, feed: Feed, train: Selection) -> Self:
        blank = cls(**common(feed), options=options_of(feed))
        ids = blank.options["output_mode"] == "int"
        layer, longest = _vectorizer(blank.options, feed), 1
        for rows in train.slices(_TEXT_BYTES):
            texts = blank._plain(tf.constant(blank.read(rows)[feed.fields[0]], tf.string))
            layer.update_state(texts[:, None])
            if ids and not blank.options["output_sequence_length"]:
                longest = max(longest, _longest(texts, blank.options))
        layer.finalize_state()
        words = [str(word) for word in layer.get_vocabulary(include_special_tokens=False)]
        if not words:
            message = f"'{feed.fields[0]}' has no words in the training rows"
            raise error(
                "empty-data", message, feed.kind.position, "check the field, `standardize` and `split`"
            )
        if longest > _LONGEST_BY_DEFAULT:
            message = (
                f"every text in '{feed.fields[0]}' would be padded to the longest, of {longest:,} tokens"
            )
            raise error("too-large", message, feed.kind.position, "say how many to keep, as in `length: 500`")
        length = {"output_sequence_length": blank.options["output_sequence_length"] or longest} if ids else {}
        weighted = blank.options["output_mode"] == "tf_idf"
        idf = layer._lookup_layer.idf_weights.numpy()[1 : len(words) + 1].tolist() if weighted else None
        return replace(blank, options={**blank.options, **length}, words=words, idf=idf)

    @property
    def gives_ids(self) -> bool:
        return self.options["output_mode"] == "int"

    @property
    def model_dtype(self) -> str:  # type: ignore[override]
        return "int32" if self.gives_ids else "float32"

    @property
    def sizes(self) -> dict[str, int]:
        padded = self.options["pad_to_max_tokens"]
        tokens = self.options["max_tokens"] if padded else len(self.words) + 1 + self.gives_ids
        return dict.fromkeys(("tokens", "classes"), tokens)

    @property
    def cheap(self) -> bool:
        return not self.gives_ids

    @cached_property
    def layer(self) -> Any:
        with tf.init_scope():
            layer = _vectorizer(self.options)
            layer.set_vocabulary(list(self.words), self.idf and list(self.idf))
        return layer

    @property
    def resources(self) -> list[Any]:
        return [self.layer]

    def read(self, rows: Rows) -> dict[str, np.ndarray]:
        values = rows[self.fields[0]]
        if rows.source.columns[self.fields[0]].kind == "image":
            raise rows.fault(
                0, self.fields[0], "data-type", "is an image, not text", "use the `image` encoder"
            )
        if values.dtype != object or values.ndim > 1:  # ids, or words that are already split
            words = as_categories(values).reshape(len(rows), -1)
            values = np.array([" ".join(row) for row in words], object)
        return {self.fields[0]: values}

    def encode(self, fields: Tensors) -> Tensor:
        encoded = self.layer(self._plain(fields[self.fields[0]])[:, None])
        if (
            self.gives_ids
        ):  # a text of no words is one unknown word: an average over nothing but padding is NaN
            encoded = tf.concat([tf.maximum(encoded[:, :1], 1), encoded[:, 1:]], axis=1)
        width = self.options["output_sequence_length"] if self.gives_ids else self.sizes["tokens"]
        flags = self.options["output_mode"] == "multi_hot"  # a byte each keeps four times the rows in memory
        return tf.ensure_shape(tf.cast(encoded, "uint8" if flags else self.model_dtype), [None, width])

    def _plain(self, texts: Tensor) -> Tensor:
        """Keras knows only ASCII's capitals, spaces and punctuation."""
        if self.options["standardize"] is None:
            return texts
        for typeset, typed in _TYPESET.items():
            texts = tf.strings.regex_replace(texts, f"[{typeset}]", typed)
        return tf.strings.lower(texts, "utf-8") if "lower" in self.options["standardize"] else texts

    def decode(self, name: str, output: Tensor) -> dict[str, Tensor]:
        if not self.gives_ids or output.shape[-1] != self.sizes["tokens"]:
            return {name: output}
        ids = tf.argmax(output if output.shape.rank == 3 else output[:, None], axis=-1)
        words = tf.ragged.boolean_mask(tf.gather(["", "[UNK]", *self.words], ids), ids > 0)
        separator = "" if self.options["split"] == "character" else " "
        return {name: tf.strings.reduce_join(words, axis=1, separator=separator)}


def options_of(feed: Feed) -> dict[str, Any]:
    mode, ngrams = feed.option("mode", "int"), feed.option("ngrams")
    if mode != "int" and "length" in feed.kind.arguments:
        message = "`length` is for token ids and `mode` for a bag of words"
        raise error("unused-option", message, feed.kind.at("length"), "keep one of the two")
    declared = (
        feed.shape[0] if feed.shape and isinstance(feed.shape[0], int) and not feed.option("then") else None
    )
    tokens = feed.option("tokens", declared if mode != "int" else None)
    return {
        "max_tokens": tokens or DEFAULT_TOKENS,
        "output_mode": mode,
        "output_sequence_length": feed.option("length", declared) if mode == "int" else None,
        "pad_to_max_tokens": mode != "int" and tokens is not None,
        "standardize": feed.option("standardize", "lower_and_strip_punctuation"),
        "split": feed.option("split", "whitespace"),
        "ngrams": list(ngrams) if isinstance(ngrams, tuple) else ngrams,
    }


def _vectorizer(options: Mapping[str, Any], feed: Feed | None = None) -> Any:
    try:
        return keras.layers.TextVectorization(**options, dtype="float32", name="text")
    except ValueError as failure:
        raise error("bad-value", str(failure), feed.kind.position if feed else None) from None


def _longest(texts: Tensor, options: Mapping[str, Any]) -> int:
    counter = _vectorizer({**options, "ragged": True, "vocabulary": ["a"]})
    return int(tf.reduce_max(counter(texts[:, None]).row_lengths())) if options["split"] else 1
