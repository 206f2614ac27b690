model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
train: {monitor: val_loss, mode: min}
