model:
  inputs: {a: [4], b: [4]}
  layers:
    - {Concatenate: {}, from: [a, b]}
