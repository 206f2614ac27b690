# A schedule and a callback both set the learning rate. Keras would fail at the first plateau.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
optimizer:
  Adam: {learning_rate: {CosineDecay: {initial_learning_rate: 0.01, decay_steps: 1000}}}
callbacks:
  - ReduceLROnPlateau: {patience: 2}
