# A stateful recurrent layer needs whole batches, in order.
model:
  inputs: {x: [5, 1]}
  layers:
    - LSTM: {units: 2, stateful: true}
loss: mse
train: {shuffle: true}
