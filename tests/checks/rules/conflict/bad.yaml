# Two settings exclude each other.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
train:
  epochs: 5
  phases: [{epochs: 2}, {epochs: 3}]
