model:
  inputs: {x: [32, 32, 3]}
  layers:
    - {VGG16: {weights: imagenet, include_top: false}, trainable: false}
