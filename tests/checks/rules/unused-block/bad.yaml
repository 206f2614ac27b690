# Nothing uses a block or a shared model.
blocks:
  head:
    layers: [{Dense: 1}]
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
