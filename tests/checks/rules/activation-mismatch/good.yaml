model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 10, activation: softmax}
loss: sparse_categorical_crossentropy
