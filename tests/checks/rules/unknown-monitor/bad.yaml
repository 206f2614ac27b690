# A monitored key is never logged. Keras would never stop early, and would save every epoch.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
metrics: [mae]
callbacks:
  - EarlyStopping: {monitor: val_mse, patience: 3}
