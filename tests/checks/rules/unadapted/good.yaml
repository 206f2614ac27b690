model:
  inputs: {x: [4]}
  layers:
    - Normalization: {mean: 5, variance: 4}
