"""What the loop does around the steps: pauses, callbacks, odd sizes and the choice of a plan."""

import keras
import numpy as np
import pytest

from specc.data.batches import Arrays
from specc.diagnostics import SpeccError, error
from specc.training import fitting, runners
from specc.training.pausing import Pausing, Place

LINE = """
model: {inputs: {x: [2]}, layers: [{Dense: 4}, {Dropout: 0.2}, {Dense: 1}]}
loss: mse
"""
ON_THE_HOST = """
import keras, tensorflow as tf

class Checked(keras.layers.Layer):
    def call(self, x):
        return x + tf.ensure_shape(tf.numpy_function(lambda x: x * 0, [x], x.dtype), x.shape)

    def compute_output_shape(self, shape):
        return shape
"""


class Listener(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.heard = []

    def on_train_batch_begin(self, batch, logs=None):
        self.heard.append(("begin", batch, int(self.model.optimizer.iterations)))

    def on_train_batch_end(self, batch, logs):
        self.heard.append(("end", batch, int(self.model.optimizer.iterations)))

    def on_test_batch_end(self, batch, logs):
        self.heard.append(("test", batch, *logs))


class Stopper(Pausing):
    def on_pause(self, place, logs):
        self.place = place
        raise KeyboardInterrupt


@pytest.mark.parametrize("plan", ["fit", "loop", "xla"])
def test_a_run_cut_anywhere_ends_bit_for_bit_the_same(bench, plan):
    whole, cut, stopper = bench(LINE), bench(LINE), Stopper()
    rows = whole.split(43)
    whole.fit(plan, rows)
    with pytest.raises(KeyboardInterrupt):
        cut.fit(plan, rows, callbacks=[stopper])
    assert stopper.place == Place(0, 1)
    cut.fit(plan, rows, callbacks=[Listener()], start=stopper.place)  # now with a call for each batch
    assert cut.logs == whole.logs
    for ours, theirs in zip(cut.weights, whole.weights, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("plan", ["fit", "loop"])
def test_a_callback_with_batch_hooks_gets_every_batch(bench, plan):
    case, listener = bench(LINE, f"train.plan={plan}"), Listener()
    case.fit(plan, case.split(20), case.split(9), [listener], epochs=1)
    trained = [event for batch in range(3) for event in (("begin", batch, batch), ("end", batch, batch + 1))]
    assert listener.heard == [*trained, ("test", 0, "loss"), ("test", 1, "loss")]


@pytest.mark.parametrize("plan", ["fit", "loop"])
def test_a_callback_can_stop_within_an_epoch(bench, plan):
    def stop(batch, logs):
        case.network.model.stop_training = batch == 1

    case = bench(LINE)
    case.fit(plan, case.split(43), callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=stop)])
    assert (int(case.network.model.optimizer.iterations), len(case.logs)) == (2, 1)


def test_steps_per_epoch_go_on_through_the_data_and_around_it(bench):
    passes, epochs = bench(LINE, "train.epochs=4"), bench(LINE, "train.epochs=3", "train.steps_per_epoch=4")
    for case in (passes, epochs):
        case.fit("loop", case.split(20, batches_per_chunk=2))
    assert int(epochs.network.model.optimizer.iterations) == 12
    np.testing.assert_array_equal(passes.weights[0], epochs.weights[0])


def test_fewer_rows_than_a_batch_are_one_batch(bench):
    case = bench(LINE)
    rows = case.split(3)
    (found,) = fitting.predict(case.network, rows.arrays, batch_size=8)
    np.testing.assert_allclose(*found.values(), case.network.model(rows.arrays.inputs["x"]), atol=1e-6)
    assert list(fitting.predict(case.network, Arrays({"x": np.zeros((0, 2), "float32")}))) == []


def test_a_fault_met_while_reading_ahead_reaches_the_user_as_it_is(bench):
    case = bench(LINE)
    rows = case.split(43, batches_per_chunk=2)
    first = rows.chunks

    def chunks(walk):
        yield next(first(walk))
        raise error("bad-image", "cannot be read", None)

    rows.chunks = chunks
    with pytest.raises(SpeccError, match="cannot be read"):
        case.fit("loop", rows)


def test_a_model_that_xla_refuses_falls_back_and_loses_no_step(bench):
    text = LINE.replace("layers: [", "layers: [code.Checked, ")
    refused, plain = bench(text, code=ON_THE_HOST), bench(text, code=ON_THE_HOST)
    assert refused.fit("xla", plain.split(20)) == plain.fit("loop", plain.split(20)) == "loop"
    np.testing.assert_array_equal(refused.weights[0], plain.weights[0])


@pytest.mark.parametrize(
    ("layers", "epochs", "plan"),
    [
        ("[Flatten]", 10, "loop"),
        ("[Flatten]", 10_000, "xla"),
        ("[{Reshape: [200, 1]}, {SimpleRNN: 2}]", 200, "xla"),  # each step launches its cell 200 times
        ("[Flatten]", 200, "loop"),
        ("[{UpSampling2D: 2}, {GaussianNoise: 1}, Flatten]", 10_000, "loop"),  # XLA is slow to draw these
        ("[{Conv2D: {filters: 2, kernel_size: 3}}, Flatten]", 10_000, "loop"),
    ],
)
def test_auto_compiles_where_the_graph_and_the_length_of_the_job_repay_it(bench, layers, epochs, plan):
    case = bench(f"model: {{inputs: {{x: [10, 10, 2]}}, layers: {layers[:-1]}, {{Dense: 1}}]}}\nloss: mse")
    assert fitting.choose_plan(case.network, case.spec, case.split(32), epochs) == plan


def test_measure_leaves_no_trace_of_its_trial_steps(bench, monkeypatch):
    monkeypatch.setattr(runners, "SECONDS_PER_CALL", 0.02)
    case = bench(LINE, "train.plan=measure")
    rows = case.split(43)
    variables = fitting.state_variables(case.network, rows)
    before = [variable.numpy() for variable in variables]
    assert fitting.choose_plan(case.network, case.spec, rows) in ("loop", "xla")
    for variable, value in zip(variables, before, strict=True):
        np.testing.assert_array_equal(variable.numpy(), value)
