model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1, activation: sigmoid}
loss: binary_crossentropy
