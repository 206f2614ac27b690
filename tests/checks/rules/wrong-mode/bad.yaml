# `mode` points the wrong way for the monitored key.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
train: {monitor: val_loss, mode: max}
