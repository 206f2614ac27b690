"""The sources, the encoders, and the ways of drawing examples from rows."""

from specc.catalogue import value_types as t
from specc.catalogue.entries import Argument, Entry

_FIELDS = t.one_or_list(t.FIELD)
_VALUE = t.typed("text or a number", "string", "number", "integer", format="name")
_KERAS_SETS = (
    "mnist", "fashion_mnist", "cifar10", "cifar100", "imdb", "reuters", "boston_housing",
    "california_housing",
)  # fmt: skip

_SOURCES = [
    Entry(
        "table",
        "CSV, TSV, Parquet, JSON Lines or xlsx; a glob reads several files as one.",
        {
            "path": Argument(t.one_or_list(t.PATH), required=True),
            "names": Argument(t.list_of(t.FIELD)),
            "header": Argument(t.BOOLEAN),
            "delimiter": Argument(t.TEXT),
            "decimal": Argument(t.choice(".", ",")),
            "missing": Argument(t.one_or_list(_VALUE)),
            "encoding": Argument(t.TEXT),
            "skip": Argument(t.NATURAL),
            "quoted": Argument(t.BOOLEAN, default=True),
            "sheet": Argument(t.typed("a sheet's name or number", "string", "integer")),
        },
        "path",
    ),
    Entry(
        "arrays",
        "An npz or HDF5 file, or one npy or IDX file per field.",
        {"path": Argument(t.PATH)},
        "path",
        t.PATH,
    ),
    Entry(
        "folder",
        "One sub-folder per class, of images or text files.",
        {"path": Argument(t.PATH, True)},
        "path",
    ),
    Entry("files", "One glob per field, joined on what `*` matches.", others=t.PATH),
    Entry(
        "keras",
        "One of Keras's data sets, with its own test split.",
        {
            "name": Argument(t.choice(*_KERAS_SETS), True),
            "num_words": Argument(t.COUNT),
            "skip_top": Argument(t.NATURAL),
            "maxlen": Argument(t.COUNT),
            "label_mode": Argument(t.choice("fine", "coarse")),
        },
        "name",
    ),
    Entry(
        "synthetic",
        "Fields computed from expressions.",
        {
            "rows": Argument(t.COUNT, True),
            "fields": Argument(t.mapping_of(t.EXPRESSION, minProperties=1), True),
        },
    ),
]


def _encoder(name: str, description: str, **types: t.Schema) -> Entry:
    arguments = {"field": t.FIELD, **types, "then": t.EXPRESSION}
    return Entry(name, description, {key: Argument(schema) for key, schema in arguments.items()}, "field")


_ENCODERS = [
    Entry(
        "columns",
        "One vector: numbers standardised, categories one-hot, gaps filled.",
        {
            "fields": Argument(_FIELDS),
            "except": Argument(_FIELDS),
            "categorical": Argument(_FIELDS),
            "standardize": Argument(t.BOOLEAN, default=True),
            "then": Argument(t.EXPRESSION),
        },
        "fields",
    ),
    _encoder(
        "array", "The field as it is.", reshape=t.list_of(t.INTEGER), length=t.COUNT, standardize=t.BOOLEAN
    ),
    _encoder(
        "image",
        "Pixels of 0 to 255, from an array or a file.",
        size=t.one_or_list(t.COUNT),
        channels=t.choice(1, 3, 4),
        interpolation=t.choice("nearest", "bilinear", "bicubic", "lanczos3", "area"),
        path=t.PATH,
        standardize=t.BOOLEAN,
        augment=t.list_of(t.kind("inner_layer")),
    ),
    _encoder(
        "text",
        "Token ids, or a bag of words.",
        tokens=t.COUNT,
        length=t.COUNT,
        mode=t.choice("multi_hot", "count", "tf_idf"),
        standardize=t.choice("lower_and_strip_punctuation", "lower", "strip_punctuation", None),
        split=t.choice("whitespace", "character", None),
        ngrams=t.one_or_list(t.COUNT),
    ),
    _encoder("id", "A category as an integer for Embedding; 0 is unseen.", tokens=t.COUNT),
    _encoder(
        "class",
        "One class per row.",
        one_hot=t.BOOLEAN,
        classes=t.list_of(_VALUE, minItems=2),
        drop_gaps=t.BOOLEAN,
    ),
    _encoder(
        "labels",
        "Any number of classes per row: a field that lists them, or a 0/1 field for each.",
        field=_FIELDS,
        separator=t.typed("text", "string", minLength=1),
    ),
    _encoder("number", "A number to predict.", standardize=t.BOOLEAN, drop_gaps=t.BOOLEAN),
]

_BY = {"by": Argument(t.FIELD, required=True)}
_SAMPLERS = [
    Entry("pairs", "Balanced pairs, drawn anew each epoch: `left.x`, `right.x` and `same`.", _BY, "by"),
    Entry(
        "triplets", "Triplets, drawn anew each epoch: `anchor.x`, `positive.x` and `negative.x`.", _BY, "by"
    ),
    Entry(
        "windows",
        "Each input is the last `length` rows, and each target the row `horizon` later.",
        {
            "length": Argument(t.COUNT, required=True),
            "horizon": Argument(t.NATURAL, default=1),
            "stride": Argument(t.COUNT, default=1),
            "by": Argument(t.FIELD),
        },
        "length",
    ),
]

DATA_KINDS = {"source": _SOURCES, "encoder": _ENCODERS, "sampler": _SAMPLERS}
