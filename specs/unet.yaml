# A U-Net: skip connections, a Dice loss, and a Dice metric that is monitored as it rises.
params: {size: 32}

data:
  source:  # bright spots in noise; for files, write `{files: {image: "images/*.png", mask: "masks/*.png"}}`
    synthetic:
      rows: 200
      fields:
        image: normal(shape=[$size, $size, 1])
        mask: cast(image > 1.3, "float32")
  split: {validation: 0.2}

blocks:
  double:
    params: {filters: 8}
    layers:
      - Conv2D: {filters: $filters, kernel_size: 3, padding: same, activation: relu}
        repeat: 2
  up:
    params: {filters: 8}
    inputs: [below, skip]
    layers:
      - {Conv2DTranspose: {filters: $filters, kernel_size: 2, strides: 2}, from: below, name: grown}
      - {Concatenate: {}, from: [grown, skip]}
      - double: $filters

model:
  inputs: {image: [$size, $size, 1]}
  layers:
    - {double: 8, name: fine}
    - MaxPooling2D: 2
    - {double: 16, name: coarse}
    - MaxPooling2D: 2
    - {double: 32, name: bottom}
    - {up: 16, from: [bottom, coarse], name: middle}
    - {up: 8, from: [middle, fine]}
    - {Conv2D: {filters: 1, kernel_size: 1, activation: sigmoid}, name: mask}

loss:
  Lambda: 1 - (2 * sum(y_true * y_pred, axis=[1, 2, 3]) + 1) / (sum(y_true + y_pred, axis=[1, 2, 3]) + 1)
metrics:
  - Lambda:
      name: dice
      expr: found = round(y_pred); (2 * sum(y_true * found, axis=[1, 2, 3]) + 1) / (sum(y_true + found, axis=[1, 2, 3]) + 1)
train: {epochs: 20, batch_size: 16, monitor: val_dice, mode: max}
callbacks:
  - EarlyStopping: {patience: 5}
