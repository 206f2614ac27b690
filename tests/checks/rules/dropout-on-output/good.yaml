model:
  inputs: {x: [4]}
  layers:
    - Dense: 8
    - Dropout: 0.2
    - Dense: 1
loss: mse
