# Layers that share an initializer's seed start with the same weights.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 4, kernel_initializer: {HeNormal: {seed: 1}}}
      repeat: 2
