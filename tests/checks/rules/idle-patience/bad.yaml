# A callback's patience cannot run out before training ends.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
train: {epochs: 10}
callbacks:
  - EarlyStopping: {patience: 10}
