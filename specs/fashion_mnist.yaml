# A small convnet on IDX files, with a test set of its own. Debian's dataset-fashion-mnist installs them.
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
  inputs:
    x: {image: {size: 28, channels: 1}}

model:
  layers:
    - Rescaling: $(1 / 255)
    - Conv2D: {filters: 32, kernel_size: 3, activation: relu}
    - MaxPooling2D: 2
    - Conv2D: {filters: 64, kernel_size: 3, activation: relu}
    - MaxPooling2D: 2
    - Flatten
    - Dropout: 0.3
    - Dense: {units: 128, activation: relu}
    - Dense: {units: 10, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: 2e-3}
train: {epochs: 10, batch_size: 128}
