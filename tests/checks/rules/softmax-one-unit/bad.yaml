# A softmax over one unit gives 1 whatever comes in.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1, activation: softmax}
loss: binary_crossentropy
