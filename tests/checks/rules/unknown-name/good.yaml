model:
  inputs: {x: [4]}
  layers:
    - {Dense: 4, name: hidden}
    - {Dense: 1, from: hidden}
