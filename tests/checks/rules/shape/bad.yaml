# A layer cannot take what comes in. The message gives the shape, its origin and the usual cure.
model:
  inputs: {x: [10, 4]}
  layers:
    - LSTM: 8
    - LSTM: 8
