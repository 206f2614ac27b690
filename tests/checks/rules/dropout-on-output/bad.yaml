# Dropout as the last layer zeroes predictions during training.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 8
    - Dropout: 0.2
loss: mse
