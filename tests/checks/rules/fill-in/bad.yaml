# `specc import` left a place where the model had Python code.
model:
  inputs: {x: [4]}
  layers:
    - Lambda: FILL_IN
