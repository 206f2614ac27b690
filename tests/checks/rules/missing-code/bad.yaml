# A `code.Name` kind without the `--code` file that defines it.
model:
  inputs: {x: [4]}
  layers:
    - code.Scale
