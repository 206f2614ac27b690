params: {width: 8}
model:
  inputs: {x: [4]}
  layers:
    - Dense: $width
loss: mse
sweep: {trials: 4, params: {width: {low: 4, high: 16}}}
