data:
  source: {table: pets.csv}
  inputs: {features: [height]}
  targets: {kind: kind}
model:
  layers:
    - Dense: {units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
