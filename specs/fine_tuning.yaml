# Two phases: train a new head on a frozen ImageNet model, then let its last layers follow at a lower rate.
params: {size: 96}

data:
  source:  # random stand-ins; for photos, write `{folder: PATH}`
    synthetic: {rows: 20, fields: {x: "uniform(0, 255, shape=[$size, $size, 3])", y: "integers(2)"}}
  split: {validation: 0.2}

model:
  inputs: {image: [$size, $size, 3]}
  layers:
    - MobileNetV2: {weights: imagenet, include_top: false, pooling: avg}
      name: base
      trainable: false
    - Dense: {units: 2, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
train:
  phases:
    - {epochs: 2}
    - {epochs: 2, optimizer: {Adam: 1e-5}, unfreeze: [base.block_16_*, base.Conv_1]}
