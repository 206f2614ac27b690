model:
  inputs: {x: [4]}
  layers:
    - Lambda: x / 255
