# A Lambda layer reduces over the batch, so that a row's answer depends on the rows beside it.
model:
  inputs: {x: [4]}
  layers:
    - Lambda: x - mean(x)
