"""Each spec in specs/, against the same model written directly in Keras."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers, ops

import specc
from specc.compiler import Code, compile_network, part_network
from specc.data.batches import Pass
from specc.interop import save_keras
from specc.pipeline.building import outline, prepare

SPECS = Path(__file__).parents[2] / "specs"
CODE = [SPECS / "encoder.py"]
PICTURES = '{synthetic: {rows: 60, fields: {x: "integers(256, shape=[28, 28])", y: "arange() % 2"}}}'
SMALL = {
    "vgg16": ["params.size=32", "params.hidden=8"],
    "squeezenet": ["params.size=35", "params.classes=4"],
    "three_heads_densenet": ["params.size=32", "optimizer=sgd"],
    "three_heads_efficientnet": ["params.size=32", "optimizer=sgd"],
    "fine_tuning": [
        "params.size=32",
        "optimizer=sgd",
        "model.layers.base.weights=null",
        "model.layers.base.trainable=true",
    ],
    "resnet": ["params.depth=2"],
    "fashion_mnist": [f"data.train={PICTURES}", "data.test=null"],
    "siamese": [f"data.train={PICTURES}", "data.test=null"],
    "vae": [f"data.source={PICTURES}"],
}
NAMES = sorted(path.stem for path in SPECS.glob("*.yaml"))


def conv(filters, kernel, **more):
    return layers.Conv2D(filters, kernel, activation="relu", **more)


def vgg16(_):
    x = image = keras.Input((32, 32, 3))
    x = keras.applications.VGG16(include_top=False, weights=None, input_tensor=image).output
    x = layers.Dense(8, "relu")(layers.Dense(8, "relu")(layers.Flatten()(x)))
    return keras.Model(image, layers.Dense(1000, "softmax")(x))


def squeezenet(_):
    image = keras.Input((35, 35, 3))
    x = conv(64, 3, strides=2)(image)
    for squeezes in ([16, 16], [32, 32], [48, 48, 64, 64]):
        x = layers.MaxPooling2D(3, 2)(x)
        for squeeze in squeezes:
            x = conv(squeeze, 1)(x)
            x = layers.concatenate([conv(4 * squeeze, 1)(x), conv(4 * squeeze, 3, padding="same")(x)])
    return keras.Model(image, ops.softmax(layers.GlobalAveragePooling2D()(conv(4, 1)(x))))


def siamese(_):
    tower = keras.Sequential([layers.Flatten(), *(layers.Dense(128, "relu") for _ in range(3))])
    a, b = keras.Input((28, 28)), keras.Input((28, 28))
    distance = ops.norm(tower(a / 255) - tower(b / 255), axis=1, keepdims=True)
    return keras.Model([a, b], distance)


class GeneralisedMean(keras.Layer):
    def build(self, _):
        self.p = self.add_weight((1, 1), keras.initializers.Constant(3.0))

    def call(self, x):
        return ops.mean(ops.maximum(x, 1e-6) ** self.p, axis=(1, 2)) ** (1 / self.p)


def three_heads(application, module, pooling):
    image = keras.Input((32, 32, 1))
    base = application(include_top=False, weights=None, input_shape=(32, 32, 3))
    x = pooling(base(module.preprocess_input(ops.repeat(image, 3, axis=-1))))
    sizes = {"root": 168, "vowel": 11, "consonant": 7}
    return keras.Model(image, {name: layers.Dense(size, "softmax")(x) for name, size in sizes.items()})


def three_heads_densenet(_):
    applications = keras.applications
    return three_heads(applications.DenseNet121, applications.densenet, layers.GlobalAveragePooling2D())


def three_heads_efficientnet(_):
    return three_heads(keras.applications.EfficientNetB3, keras.applications.efficientnet, GeneralisedMean())


def bag_of_words(model):
    hidden = [layers.Dense(512, "relu"), layers.Dropout(0.5), layers.Dense(3, "softmax")]
    return keras.Sequential([keras.Input(model.input_shape[1:]), *hidden])


def unet(_):
    def double(x, filters):
        return conv(filters, 3, padding="same")(conv(filters, 3, padding="same")(x))

    image = keras.Input((32, 32, 1))
    fine = double(image, 8)
    coarse = double(layers.MaxPooling2D()(fine), 16)
    x = double(layers.MaxPooling2D()(coarse), 32)
    for skip, filters in [(coarse, 16), (fine, 8)]:
        x = double(layers.concatenate([layers.Conv2DTranspose(filters, 2, 2)(x), skip]), filters)
    return keras.Model(image, layers.Conv2D(1, 1, activation="sigmoid")(x))


def seq2seq(_):
    question, so_far = keras.Input((6,), dtype="int32"), keras.Input((6,), dtype="int32")
    _, *state = layers.LSTM(64, return_state=True)(layers.Embedding(10, 16)(question))
    x = layers.LSTM(64, return_sequences=True)(layers.Embedding(10, 16)(so_far), initial_state=state)
    return keras.Model([question, so_far], layers.Dense(10, "softmax")(x))


def resnet(_):
    def convolve(x, filters, kernel=3, strides=1):
        return layers.BatchNormalization()(layers.Conv2D(filters, kernel, strides, "same", use_bias=False)(x))

    def residual(x, shortcut, filters, strides=1):
        return ops.relu(shortcut + convolve(ops.relu(convolve(x, filters, 3, strides)), filters))

    image = keras.Input((32, 32, 3))
    x = ops.relu(convolve(image / 255, 16))
    for filters, strides in [(16, 1), (32, 2), (64, 2)]:
        x = residual(x, convolve(x, filters, 1, strides), filters, strides)
        x = residual(x, x, filters)
    return keras.Model(image, layers.Dense(10, "softmax")(layers.GlobalAveragePooling2D()(x)))


class Positions(keras.Layer):
    def __init__(self):
        super().__init__()
        self.supports_masking = True

    def build(self, _):
        self.places = self.add_weight((1, 16 * 32))

    def call(self, x):
        return x + ops.reshape(self.places, (16, 32))


def transformer(model):
    words = keras.Input((16,), dtype="int32")
    x = Positions()(layers.Embedding(model.get_layer("embedding").input_dim, 32, mask_zero=True)(words))
    for _ in range(2):
        copy = layers.Rescaling(1.0)(x)  # attention wipes the mask off its inputs
        x = layers.LayerNormalization()(layers.add([x, layers.MultiHeadAttention(2, 16)(copy, copy)]))
        x = layers.LayerNormalization()(layers.add([x, layers.Dense(32)(layers.Dense(64, "relu")(x))]))
    return keras.Model(words, layers.Dense(3, "softmax")(layers.GlobalAveragePooling1D()(x)))


def vae(_):
    pixels = keras.Input((784,))
    hidden = layers.Dense(256, "relu")(pixels)
    mu, log_variance = layers.Dense(2)(hidden), layers.Dense(2)(hidden)
    kl = -0.5 * ops.sum(1 + log_variance - mu**2 - ops.exp(log_variance), axis=-1)
    noise = layers.GaussianNoise(1.0)(ops.zeros_like(mu), training=True)
    z = mu + ops.exp(log_variance / 2) * noise
    return keras.Model(
        pixels, {"image": layers.Dense(784, "sigmoid")(layers.Dense(256, "relu")(z)), "kl": kl}
    )


BY_HAND = {
    function.__name__: function
    for function in (
        vgg16, squeezenet, siamese, three_heads_densenet, three_heads_efficientnet, bag_of_words, unet, seq2seq,
        resnet, transformer, vae,
    )
} | {"seq2seq_subclassed": seq2seq}  # fmt: skip


def state_of(model):
    """The weights in the order in which they were made, and the seeds of what samples at any time."""
    samplers = [layer for layer in model.layers if isinstance(layer, layers.GaussianNoise)]
    return [
        *sorted(model.weights, key=lambda weight: weight.made),
        *(it.seed_generator.state for it in samplers),
    ]


@pytest.fixture(scope="module")
def numbered_variables():
    """Variables remember when they were made, which pairs those of two models that are written in one order."""
    original, count = keras.Variable.__init__, itertools.count()

    def numbering(self, *arguments, **keywords):
        original(self, *arguments, **keywords)
        self.made = next(count)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keras.src.backend.common.KerasVariable, "__init__", numbering)
        yield


@pytest.fixture(scope="module")
def trained(numbered_variables):
    """Each spec's network after two steps on its own data, with a batch of those data."""
    jobs = {}

    def trained(name):
        if name not in jobs:
            job = prepare(specc.load(SPECS / f"{name}.yaml", SMALL.get(name, ())), Code(CODE))
            batch = first_batch(job)
            before = [weight.numpy() for weight in job.network.model.trainable_weights[-2:]]
            job.network.model.run_eagerly = True  # tracing the big ones takes longer than two steps
            losses = [job.network.model.train_on_batch(*batch, return_dict=True)["loss"] for _ in range(2)]
            jobs[name] = job, batch[0], before, losses
        return jobs[name]

    return trained


def first_batch(job):
    chunk = next(job.dataset.train.chunks(Pass(4)))
    rows = chunk.order[:4]
    inputs, targets = (
        {k: v[rows] for k, v in side.items()} for side in (chunk.arrays.inputs, chunk.arrays.targets)
    )
    return keras.tree.map_structure(np.asarray, job.network.pack(inputs, targets, {}))


@pytest.mark.parametrize("name", NAMES)
def test_it_is_valid_and_trains(name, trained):
    job, _, before, losses = trained(name)
    assert job.warnings == ()
    assert np.isfinite(losses).all()
    after = job.network.model.trainable_weights[-2:]
    assert any((old != new.numpy()).any() for old, new in zip(before, after, strict=True))


def test_all_pass_validation_as_they_stand(cli):
    result = cli("validate", SPECS, "--no-data", "--strict", "--code", *CODE)
    assert result.exit_code == 0, result.output
    assert f"{len(NAMES)} specs checked" in result.stderr


@pytest.mark.parametrize("name", BY_HAND)
def test_it_gives_the_outputs_of_the_model_written_in_keras(name, trained):
    job, inputs, *_ = trained(name)
    model = job.network.model
    expected = BY_HAND[name](model)
    for ours, theirs in zip(state_of(model), state_of(expected), strict=True):
        theirs.assign(ours.numpy())
    pairs = zip(keras.tree.flatten(model(inputs)), keras.tree.flatten(expected(inputs)), strict=True)
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


RELOAD = """
import json, sys
sys.modules["specc"] = None  # importing it now fails
import keras, numpy as np
sums = {}
for name in sys.argv[1:]:
    model = keras.saving.load_model(f"{name}.keras", safe_mode=True)
    inputs = list(np.load(f"{name}.npz").values())
    outputs = keras.tree.flatten(model(inputs if len(inputs) > 1 else inputs[0]))
    sums[name] = np.ravel(outputs[-1]).tolist()
print(json.dumps(sums))
"""


def test_they_reload_under_safe_mode_without_specc(trained, tmp_path):
    expected = {}
    for name in set(NAMES) - {"seq2seq_subclassed", "fine_tuning"}:
        job, inputs, *_ = trained(name)
        save_keras(job.network.model, tmp_path / f"{name}.keras")
        np.savez(tmp_path / f"{name}.npz", *keras.tree.flatten(inputs))
        expected[name] = np.ravel(keras.tree.flatten(job.network.model(inputs))[-1])
    done = subprocess.run(
        [sys.executable, "-c", RELOAD, *expected], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for name, values in json.loads(done.stdout).items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-5, err_msg=name)


@pytest.mark.parametrize(
    ("name", "parameters", "lines"), [("vgg16", 138_357_544, 30), ("squeezenet", 1_235_496, 40)]
)
def test_the_classics_have_their_known_sizes(name, parameters, lines):
    path = SPECS / f"{name}.yaml"
    assert outline(specc.load(path), Code()).network.model.count_params() == parameters
    assert len(path.read_text().splitlines()) < lines


def test_the_tower_is_counted_once_and_works_alone(trained):
    job, (a, b), *_ = trained("siamese")
    tower = part_network(job.network, "tower").model
    assert job.network.model.count_params() == tower.count_params() == 785 * 128 + 2 * 129 * 128
    distance = np.linalg.norm(tower(a) - tower(b), axis=1, keepdims=True)
    np.testing.assert_allclose(job.network.model([a, b]), np.maximum(distance, 1e-7**0.5), rtol=1e-4)


def test_the_exponent_starts_at_three_and_trains(network_of, tmp_path):
    text = """
        model:
          inputs: {x: [2, 2, 3]}
          layers:
            - Lambda: {expr: "mean(maximum(x, 1e-6) ** p, axis=[1, 2]) ** (1 / p)", weights: {p: 3.0}}
        loss: mse
        """
    network = network_of(text)
    assert [weight.numpy().item() for weight in network.model.trainable_weights] == [3.0]
    compile_network(network, specc.spec.loads(text.replace("        ", ""), tmp_path / "a.yaml"), Code())
    network.model.train_on_batch(np.random.default_rng(0).random((4, 2, 2, 3)), np.ones((4, 3)))
    network.model.save(tmp_path / "model.keras")
    (reloaded,) = keras.saving.load_model(tmp_path / "model.keras").trainable_weights
    assert reloaded.numpy() == network.model.trainable_weights[0].numpy() > 3


def test_linear_regression_finds_the_slope(tmp_path):
    result = specc.train(SPECS / "linear_regression.yaml", out=tmp_path / "run", quiet=True)
    assert result.model.get_weights()[0].item() == pytest.approx(3, abs=0.1)


def test_a_subclassed_model_without_a_config_is_saved_and_opens_with_its_class(tmp_path):
    path, settings = (
        SPECS / "seq2seq_subclassed.yaml",
        ["train.epochs=1", "data.source.rows=20", "train.plan=loop"],
    )
    result = specc.train(path, settings, CODE, tmp_path / "run", quiet=True)
    reloaded = keras.saving.load_model(result.folder / "model.keras", Code(CODE).objects)
    ids = [np.ones((2, 6), "int32")] * 2
    np.testing.assert_array_equal(reloaded(ids), result.model(ids))
    assert not result.problems
