model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1}
