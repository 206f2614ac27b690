# A value of the wrong type, or out of range.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1, use_bias: "false"}
