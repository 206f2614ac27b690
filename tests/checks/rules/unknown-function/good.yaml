model:
  inputs: {x: [4]}
  layers:
    - Lambda: square(x)
