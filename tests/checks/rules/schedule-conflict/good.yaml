model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
optimizer:
  Adam: {learning_rate: 0.01}
callbacks:
  - ReduceLROnPlateau: {patience: 2}
