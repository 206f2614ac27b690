model:
  inputs: {x: [10, 2]}
  layers:
    - Conv1D: {filters: 8, kernel_size: 3}
