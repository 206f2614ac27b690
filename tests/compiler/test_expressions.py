import json

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specc.expr import FUNCTIONS

X = np.random.default_rng(0).uniform(-2, 2, (5, 4)).astype("float32")
IDS = np.array([[3, 1, 0, 0], [2, 2, 4, 0]], "int32")

# Each form is an expression's text, and what NumPy makes of it.
UNARY = [
    ("-({})", np.negative),
    ("abs({})", np.abs),
    ("tanh({})", np.tanh),
    ("relu({})", lambda a: np.maximum(a, 0)),
    ("clip({}, -1, 0.5)", lambda a: np.clip(a, -1, 0.5)),
    ("sqrt(abs({}) + 1)", lambda a: np.sqrt(np.abs(a) + 1)),
    ("-({}) ** 2", lambda a: -(a**2)),
    ("1 - 2 * ({}) / 4", lambda a: 1 - 2 * a / 4),
    ("({})[:, ::-1]", lambda a: a[:, ::-1]),
    ("({})[..., [3, 0, 0, -1]]", lambda a: a[:, [3, 0, 0, -1]]),
    ("({}) * [1, 2, 0.5, -1]", lambda a: a * [1, 2, 0.5, -1]),
    ("cumsum({}, axis=1)", lambda a: np.cumsum(a, axis=1)),
    ("x + mean({}, axis=-1, keepdims=true)", lambda a: X + a.mean(axis=-1, keepdims=True)),
    ("reshape(({})[:, :, None], [shape(x)[0], -1])", lambda a: a),
]
BINARY = [
    ("({}) + ({})", np.add),
    ("({}) - ({})", np.subtract),
    ("({}) * ({})", np.multiply),
    ("({}) / (abs({}) + 1)", lambda a, b: a / (np.abs(b) + 1)),
    ("maximum({}, {})", np.maximum),
    ("where(x > 0, {}, {})", lambda a, b: np.where(X > 0, a, b)),
    ("where((x == x) & (x < 1), {}, {})", lambda a, b: np.where(X < 1, a, b)),
    ("concatenate([({})[:, :1], ({})[:, 1:]], axis=1)", lambda a, b: np.hstack([a[:, :1], b[:, 1:]])),
]


def combine(form, *operands):
    return form[0].format(*(text for text, _ in operands)), form[1](*(value for _, value in operands))


EXPRESSIONS = st.recursive(
    st.just(("x", X.astype("float64"))),
    lambda inner: (
        st.builds(combine, st.sampled_from(UNARY), inner)
        | st.builds(combine, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=6,
)


def lambda_spec(expression, *after, masked=False):
    embed = [{"Embedding": {"input_dim": 5, "output_dim": 2, "mask_zero": True}, "name": "embedded"}] * masked
    shape = {"shape": [4], "dtype": "int32"} if masked else [4]
    return json.dumps(
        {"model": {"inputs": {"given": shape}, "layers": [*embed, {"Lambda": expression}, *after]}}
    )


def reloaded(model):
    copy = keras.Model.from_config(json.loads(model.to_json())["config"])
    copy.set_weights(model.get_weights())
    return copy


@given(case=EXPRESSIONS)
def test_random_expressions_match_numpy(network_of, case):
    text, expected = case
    model = network_of(lambda_spec(text)).model
    np.testing.assert_allclose(reloaded(model)(X), expected, rtol=1e-4, atol=1e-4)


CALLS = {
    "clip": "x, 0, 1", "where": "x > 0, x, 1", "cast": "x, 'int32'", "one_hot": "cast(x, 'int32'), 3",
    "roll": "x, 1, axis=1", "concatenate": "[x, x], axis=1", "stack": "[x, x], axis=1", "repeat": "x, 2, axis=1",
    "split": "x, 2, axis=1)[0] * (1", "unstack": "x, axis=1)[0] * (1", "squeeze": "x[:, :1], axis=1",
    "take": "x, [0], axis=1", "take_along_axis": "x, argsort(x), axis=1", "reshape": "x, [-1, 2, 2]",
    "transpose": "x[:, None], [0, 2, 1]", "swapaxes": "x[:, None], 1, 2", "moveaxis": "x[:, None], 1, 2",
    "tile": "x, [1, 2]", "pad": "x, [[0, 0], [1, 1]]", "matmul": "x, eye(4)", "dot": "x, eye(4)",
    "einsum": "'ab,ab->a', x, x", "tensordot": "x, eye(4), 1", "full_like": "x, 2", "arange": "4) * (x",
    "linspace": "0, 1, 4) * (x", "eye": "4)[0] * (x", "shape": "x)[1] * (x", "categorical_crossentropy": "x, abs(x)",
    "sparse_categorical_crossentropy": "argmax(x, axis=1), abs(x)", "tril": "x[:, None]", "triu": "x[:, None]",
}  # fmt: skip


@pytest.mark.parametrize("name", sorted(FUNCTIONS - {"get_item", "mask", "integers", "normal", "uniform"}))
def test_each_function_survives_a_reload(name, network_of):
    import inspect

    parameters = inspect.signature(getattr(keras.ops, name, abs)).parameters
    usual = "x, axis=1" if "axis" in parameters else "x, x + 3" if {"x2", "output"} & set(parameters) else "x"
    model = network_of(lambda_spec(f"{name}({CALLS.get(name, usual)})")).model
    np.testing.assert_array_equal(reloaded(model)(X), model(X))


def test_local_names_and_comparisons(network_of):
    model = network_of(lambda_spec("low = x * 0; x = floor(x); x == low")).model
    np.testing.assert_array_equal(model(X), (np.floor(X) == 0).astype("float32"))


@pytest.mark.parametrize(
    ("call", "mean", "deviation"), [("normal(2, 3, like=x)", 2, 3), ("uniform(1, 4, like=x)", 2.5, 0.866)]
)
def test_samples_follow_their_distribution_and_differ_each_time(network_of, call, mean, deviation):
    model, zeros = reloaded(network_of(lambda_spec(call)).model), np.zeros((5000, 4))
    first, second = model(zeros).numpy(), model(zeros).numpy()
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), rel=0.03)
    assert (first != second).any()


@pytest.mark.parametrize(
    ("text", "by_hand"),
    [
        ("x * 2 + 1", lambda rows: rows * 2 + 1),
        ("concatenate([x, x], axis=-1)", lambda rows: np.hstack([rows, rows])),
        ("x - max(x, axis=-1, keepdims=true)", lambda rows: rows - rows.max(-1, keepdims=True)),
        ("x[:, 1:]", lambda rows: rows[1:]),
    ],
)
def test_masks_pass_through(network_of, text, by_hand):
    model = network_of(
        lambda_spec(text, {"Activation": "linear"}, "GlobalAveragePooling1D", masked=True)
    ).model
    table = model.get_weights()[0]
    expected = [by_hand(table[row[row > 0]]).mean(axis=0) for row in IDS]
    np.testing.assert_allclose(reloaded(model)(IDS), expected, rtol=1e-5, atol=1e-7)


def test_mask_and_unmasked_are_the_ways_out(network_of):
    weighed = network_of(lambda_spec("sum(x * mask(x)[..., None], axis=1)", masked=True)).model
    table = weighed.get_weights()[0]
    np.testing.assert_allclose(weighed(IDS), [table[row[row > 0]].sum(axis=0) for row in IDS], rtol=1e-5)
    plain = network_of(lambda_spec("unmasked(x)", "GlobalAveragePooling1D", masked=True)).model
    np.testing.assert_allclose(plain(IDS), table[IDS].mean(axis=1), rtol=1e-5)


@pytest.mark.parametrize("text", ["sum(x, axis=1)", "x[:, -1]", "reshape(x, [-1, 8])", "softmax(x, axis=1)"])
def test_padding_is_never_taken_for_data(mistakes_in, text):
    assert [found.code for found in mistakes_in(lambda_spec(text, masked=True))] == ["mask-lost"]


def test_a_mask_that_enters_a_shared_model_is_not_lost_in_a_lambda(mistakes_in):
    (found,) = mistakes_in("""
        shared:
          double: {layers: [{Lambda: x * 2}]}
        model:
          inputs: {ids: [4]}
          layers: [{Embedding: {input_dim: 5, output_dim: 2, mask_zero: true}}, double]
        """)
    assert (found.code, found.position.line) == ("mask-lost", 3)


@pytest.mark.parametrize(
    ("text", "code", "marked"),
    [
        ("x + [1, 2, 3]", "expression", "+"),
        ("abs(x) + nope", "unknown-name", "nope"),
        ("x[:, [0, 9]]", "expression", "["),
        ("x * shape(x)[0]", "expression", "*"),
        ("x + sum(eye(100000))", "limit", "eye"),
        ("x + normal()", "expression", "normal"),
        ("__import__('os')", "unknown-function", "__import__"),
    ],
)
def test_a_mistake_is_marked_inside_the_expression(mistakes_in, text, code, marked):
    (found,) = mistakes_in(lambda_spec(text))
    at = found.position
    assert (found.code, at.text[at.column - 1 :][: at.length]) == (code, marked)


def test_an_operation_does_not_take_the_name_of_a_layer(network_of):
    model = network_of(lambda_spec("x + x[:, [0]]", {"Dense": 1, "name": "add"})).model
    np.testing.assert_array_equal(reloaded(model)(X), model(X))
