# A required key or argument is absent.
model:
  inputs: {x: [10, 2]}
  layers:
    - Conv1D: {filters: 8}
