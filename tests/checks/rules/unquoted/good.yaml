model:
  inputs: {x: [4]}
  layers:
    - {Lambda: "maximum(x, 0)"}
