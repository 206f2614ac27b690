"""The functions that an expression may call, grouped by what they do to a tensor's axes."""

from collections.abc import Collection, Iterator

from specc.diagnostics import Diagnostic, did_you_mean
from specc.expr.tree import Expression

# The first three groups are `keras.ops`, with its names and arguments.
ELEMENTWISE = frozenset(
    """
    add subtract multiply divide divide_no_nan floor_divide mod power negative reciprocal
    less less_equal greater greater_equal equal not_equal logical_and logical_or logical_not logical_xor
    where maximum minimum clip abs sign round floor ceil sqrt rsqrt square exp expm1 log log1p log2 log10
    logaddexp sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh erf isnan isfinite nan_to_num
    relu relu6 leaky_relu elu selu gelu silu swish sigmoid hard_sigmoid log_sigmoid softplus softsign
    binary_crossentropy cast stop_gradient one_hot
    """.split()  # noqa: SIM905
)
ALONG_AXIS = frozenset(
    """
    sum mean max min prod std var any all argmax argmin logsumexp norm normalize softmax log_softmax
    cumsum cumprod sort argsort flip roll diff concatenate stack split unstack squeeze expand_dims repeat
    take take_along_axis categorical_crossentropy sparse_categorical_crossentropy
    """.split()  # noqa: SIM905
)
REARRANGING = frozenset(
    """
    get_item reshape transpose swapaxes moveaxis tile pad matmul dot einsum tensordot tril triu
    zeros_like ones_like full_like arange eye linspace
    """.split()  # noqa: SIM905
)
OWN = frozenset({"shape", "normal", "uniform", "integers", "mask", "unmasked"})

FUNCTIONS = ELEMENTWISE | ALONG_AXIS | REARRANGING | OWN

_OTHER_SPELLINGS = {
    "concat": "concatenate", "pow": "power", "l2_normalize": "normalize", "clip_by_value": "clip",
    "random_normal": "normal", "gather": "take", "permute_dimensions": "transpose", "int_shape": "shape",
}  # fmt: skip


def check_calls(expression: Expression, allowed: Collection[str] = FUNCTIONS) -> Iterator[Diagnostic]:
    for term in expression.terms("call"):
        if term.value not in allowed:
            bare = term.value.rpartition(".")[2].removeprefix("reduce_")  # tf.reduce_sum, K.sum
            advice = did_you_mean(_OTHER_SPELLINGS.get(bare, bare), allowed)
            message = f"`{term.value}` is not a function that an expression can call here"
            yield Diagnostic(
                "unknown-function",
                message,
                expression.at(term),
                advice or "docs/kinds.md lists the functions",
            )
