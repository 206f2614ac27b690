# A softmax of a softmax flattens the probabilities and slows training.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 3, activation: softmax}
    - Softmax
