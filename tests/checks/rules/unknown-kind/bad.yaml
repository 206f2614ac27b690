# A layer, loss, optimizer or other kind that is not in the catalogue.
model:
  inputs: {x: [4]}
  layers:
    - Dnse: 1
