# An output does not have one unit for each class of its target.
data:
  source: {table: pets.csv}
  inputs: {features: [height]}
  targets: {kind: kind}
model:
  layers:
    - Dense: {units: 2, activation: softmax}
loss: sparse_categorical_crossentropy
