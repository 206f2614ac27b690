model:
  inputs: {x: [4]}
  layers:
    - {Dense: 1, trainable: true}
loss: mse
