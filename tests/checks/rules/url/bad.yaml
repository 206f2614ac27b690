# A path is a URL. A spec reads local files only.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
weights: https://example.com/model.keras
