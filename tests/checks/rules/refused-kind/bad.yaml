# A Keras class that would run code, send data or fight specc's own checkpoints.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
callbacks: [RemoteMonitor]
