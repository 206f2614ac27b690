# The file is not YAML or JSON.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1
