model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 4, kernel_initializer: he_normal}
      repeat: 2
