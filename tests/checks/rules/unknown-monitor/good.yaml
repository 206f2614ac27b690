model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
metrics: [mae]
callbacks:
  - EarlyStopping: {monitor: val_mae, patience: 3}
