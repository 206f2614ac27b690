# A Siamese network: one shared tower, a distance, and a contrastive loss. `--part tower` gives the embeddings.
# The images are those of Debian's dataset-fashion-mnist.
params: {margin: 1}

data:
  train:
    arrays:
      x: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
      y: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  test:
    arrays:
      x: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
      y: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  split: {validation: 0.1}
  pairs: {by: y}
  inputs: {a: left.x, b: right.x}
  targets: {distance: same}

shared:
  tower:
    layers:
      - Rescaling: $(1 / 255)
      - Flatten
      - Dense: {units: 128, activation: relu}
      - Dropout: 0.1
      - Dense: {units: 128, activation: relu}
      - Dropout: 0.1
      - Dense: {units: 128, activation: relu}

model:
  inputs: {a: [28, 28], b: [28, 28]}
  layers:
    - {tower: {}, from: a, name: left}
    - {tower: {}, from: b, name: right}
    - Lambda: sqrt(maximum(sum(square(left - right), axis=1, keepdims=true), 1e-7))
      name: distance

loss:
  Lambda: mean(y_true * square(y_pred) + (1 - y_true) * square(maximum($margin - y_pred, 0)), axis=-1)
metrics:
  - Lambda: {expr: "(y_pred < $margin / 2) == (y_true > 0)", name: accuracy}
train: {epochs: 20, batch_size: 128}
