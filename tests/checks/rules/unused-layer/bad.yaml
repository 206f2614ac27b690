# No output depends on a layer.
model:
  inputs: {x: [4]}
  layers:
    - {Dense: 4, name: hidden}
    - {Dense: 1, from: x}
