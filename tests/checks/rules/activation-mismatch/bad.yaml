# The last activation is of the wrong sort for the loss, such as a sigmoid where one class is picked.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 10, activation: sigmoid}
loss: sparse_categorical_crossentropy
