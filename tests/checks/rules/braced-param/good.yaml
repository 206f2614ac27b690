params: {width: 8}
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: $width}
