blocks:
  head:
    layers: [{Dense: 1}]
model:
  inputs: {x: [4]}
  layers:
    - head
