# Three softmax heads on a keras.applications model. `--set params.weights=imagenet` starts it pretrained.
params: {size: 64, weights: null}

data:
  source:  # random stand-ins for labelled grey images
    synthetic:
      rows: 16
      fields:
        image: uniform(0, 255, shape=[$size, $size, 1])
        root: integers(168)
        vowel: integers(11)
        consonant: integers(7)

blocks:
  backbone:
    layers:
      - DenseNet121: {weights: $weights, include_top: false}
      - GlobalAveragePooling2D

model:
  inputs: {image: [$size, $size, 1]}
  layers:
    - {backbone: {}, name: features}
    - {Dense: {units: 168, activation: softmax}, from: features, name: root}
    - {Dense: {units: 11, activation: softmax}, from: features, name: vowel}
    - {Dense: {units: 7, activation: softmax}, from: features, name: consonant}
  outputs: [root, vowel, consonant]

loss: sparse_categorical_crossentropy
loss_weights: {root: 2, vowel: 1, consonant: 1}
metrics: [accuracy]
train: {epochs: 1, batch_size: 8}
