model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
train:
  batch_size: 8
  phases: [{epochs: 2}, {epochs: 3}]
