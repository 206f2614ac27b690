# A metric of your own is monitored, and nothing says whether it should rise or fall.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
metrics: [{Lambda: {expr: "abs(y_true - y_pred) < 1", name: near}}]
train: {monitor: val_near}
