model:
  inputs: {x: [4]}
  layers:
    - {Dense: 4, name: a, from: x}
    - {Dense: 4, name: b}
