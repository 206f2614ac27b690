# An expression cannot be parsed, or cannot be applied to what it is given.
model:
  inputs: {x: [4]}
  layers:
    - Lambda: x ^ 2
