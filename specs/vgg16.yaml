# VGG16 from one block, with `repeat` and `each`: 138,357,544 parameters.
params: {size: 224, hidden: 4096}

data:  # random stand-ins; for photos, write `source: {folder: PATH}`
  source: {synthetic: {rows: 8, fields: {x: "uniform(shape=[$size, $size, 3])", y: "integers(1000)"}}}

blocks:
  stage:
    params: {filters: 64, convolutions: 2}
    layers:
      - Conv2D: {filters: $filters, kernel_size: 3, padding: same, activation: relu}
        repeat: $convolutions
      - MaxPooling2D: 2

model:
  inputs: {image: [$size, $size, 3]}
  layers:
    - stage: {}
      each: {filters: [64, 128, 256, 512, 512], convolutions: [2, 2, 3, 3, 3]}
    - Flatten
    - Dense: {units: $hidden, activation: relu}
      repeat: 2
    - Dense: {units: 1000, activation: softmax}

loss: sparse_categorical_crossentropy
optimizer: {SGD: {learning_rate: 0.01, momentum: 0.9}}
train: {epochs: 1}
