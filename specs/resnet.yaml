# ResNet-20 for 32 x 32 images: blocks that use blocks, and `each` for the three stages.
params: {depth: 3}

data:  # random stand-ins; for the real thing, write `source: {keras: cifar10}`
  source: {synthetic: {rows: 64, fields: {x: "uniform(0, 255, shape=[32, 32, 3])", y: "integers(10)"}}}

blocks:
  convolve:
    params: {filters: 16, kernel: 3, strides: 1}
    layers:
      - Conv2D: {filters: $filters, kernel_size: $kernel, strides: $strides, padding: same, use_bias: false}
      - BatchNormalization
  residual:
    params: {filters: 16, strides: 1}
    inputs: [main, shortcut]
    layers:
      - {convolve: {filters: $filters, strides: $strides}, from: main}
      - ReLU
      - {convolve: {filters: $filters}, name: change}
      - {Add: {}, from: [shortcut, change]}
      - ReLU
  plain:
    params: {filters: 16}
    layers:
      - {residual: {filters: $filters}, from: [input, input]}
  stage:
    params: {filters: 16, strides: 1}
    layers:
      - {convolve: {filters: $filters, kernel: 1, strides: $strides}, name: projected}
      - {residual: {filters: $filters, strides: $strides}, from: [input, projected]}
      - {plain: $filters, repeat: $($depth - 1)}

model:
  inputs: {image: [32, 32, 3]}
  layers:
    - Rescaling: $(1 / 255)
    - convolve
    - ReLU
    - {stage: {}, each: {filters: [16, 32, 64], strides: [1, 2, 2]}}
    - GlobalAveragePooling2D
    - Dense: {units: 10, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
train: {epochs: 1}
