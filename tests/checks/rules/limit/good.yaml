model:
  inputs: {x: [4]}
  layers:
    - {ReLU: {}, repeat: 10}
