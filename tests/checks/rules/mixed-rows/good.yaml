model:
  inputs: {x: [4]}
  layers:
    - Lambda: x - mean(x, axis=-1, keepdims=true)
