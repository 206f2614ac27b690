# A mapping has one key twice. Most YAML readers keep the last.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1, units: 2}
