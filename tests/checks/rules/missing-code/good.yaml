model:
  inputs: {x: [4]}
  layers:
    - Rescaling: 2
