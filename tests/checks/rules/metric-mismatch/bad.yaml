# A metric does not fit the task that the loss sets, or the scale of the output.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
metrics: [accuracy]
