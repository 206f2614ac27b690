# The spec is past one of the limits in docs/validation.md.
model:
  inputs: {x: [4]}
  layers:
    - {ReLU: {}, repeat: 1000000}
