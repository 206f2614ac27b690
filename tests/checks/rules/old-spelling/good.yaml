model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
optimizer: {Adam: {learning_rate: 1e-3}}
