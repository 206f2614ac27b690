specc: 1
name: fruit
seed: 0
data:
  source: {table: ../rows.csv}
  inputs: {features: [size, colour]}
  targets: {kind: kind}
  split: {validation: 0.2, test: 0.2}
model:
  layers:
    - Dense: {units: 3, activation: tanh}
    - BatchNormalization
    - Dropout: 0.2
    - {Dense: {units: 2, activation: softmax}, name: kind}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: {learning_rate: 0.05}}
callbacks:
  - ReduceLROnPlateau: {patience: 1, min_delta: 1}
train: {epochs: 3, batch_size: 8}
