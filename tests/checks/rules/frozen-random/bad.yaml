# An application is frozen with its random initial weights.
model:
  inputs: {x: [32, 32, 3]}
  layers:
    - {VGG16: {weights: null, include_top: false}, trainable: false}
