# A target is also among the columns of an input, so the model would learn to copy it.
data:
  source: {table: pets.csv}
  inputs: {features: [height, kind]}
  targets: {kind: kind}
model:
  layers:
    - Dense: {units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
