# Layers, blocks, params or files depend on themselves.
model:
  inputs: {x: [4]}
  layers:
    - {Dense: 4, name: a, from: b}
    - {Dense: 4, name: b}
