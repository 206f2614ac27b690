"""A whole `specc train` under a plan; or, as `model`, the untrained model that the Keras peers start from."""

import tempfile
from pathlib import Path

from serving import serve, warm_seconds

import specc
import specc.pipeline.running
from specc.compiler import Code
from specc.pipeline.building import prepare
from specc.pipeline.training import Request, carry_out
from specc.runs import Run
from specc.training import fitting


def train(folder, setting, stopwatch):
    spec, (plan, _, more) = folder / "spec.json", setting.partition(" ")
    if plan == "model":
        model = specc.build(spec)
        model.compiled = False
        model.save(folder / "model.keras")
        return
    out = Path(tempfile.mkdtemp(dir=folder), "run")
    request = Request(spec, (f"train.plan={plan}",), out=out, quiet=True)
    carry_out(request, pruner=lambda epoch, loss: stopwatch.lap(loss))
    stopwatch.stop(plan=Run(out).record().plan)
    if more == "and score":
        job = prepare(specc.load(spec), Code(()))
        rows, size = job.dataset.train, job.spec.train.batch_size
        stopwatch.note(
            evaluate=warm_seconds(lambda: fitting.evaluate(job.network, rows, batch_size=size)),
            predict=warm_seconds(lambda: list(fitting.predict(job.network, rows, batch_size=size))),
        )


serve(train)
