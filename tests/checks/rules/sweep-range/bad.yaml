# A range under `sweep` is empty, or cannot be searched on a log scale.
params: {width: 8}
model:
  inputs: {x: [4]}
  layers:
    - Dense: $width
loss: mse
sweep: {trials: 4, params: {width: {low: 32, high: 16}}}
