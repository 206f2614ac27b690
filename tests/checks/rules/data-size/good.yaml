model:
  inputs: {x: [4]}
  layers:
    - Dense: 3
