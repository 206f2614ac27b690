# A phase has no trainable weights.
model:
  inputs: {x: [4]}
  layers:
    - {Dense: 1, trainable: false}
loss: mse
