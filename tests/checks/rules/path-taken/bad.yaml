# A callback would write a file that the run already writes.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
callbacks:
  - ModelCheckpoint: model.keras
