# A `$data` size does not exist, or is used where the data depend on it.
model:
  inputs: {x: [4]}
  layers:
    - Dense: $data.y.classes
