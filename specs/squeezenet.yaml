# SqueezeNet 1.1 from a fire block, which branches and joins: 1,235,496 parameters for 1,000 classes.
params: {size: 227, classes: 1000}

data:  # random stand-ins; for photos, write `source: {folder: PATH}`
  source: {synthetic: {rows: 8, fields: {x: "uniform(shape=[$size, $size, 3])", y: "integers($classes)"}}}

blocks:
  fire:
    params: {squeeze: 16}
    layers:
      - {Conv2D: {filters: $squeeze, kernel_size: 1, activation: relu}, name: squeezed}
      - {Conv2D: {filters: $(4 * $squeeze), kernel_size: 1, activation: relu}, name: left}
      - Conv2D: {filters: $(4 * $squeeze), kernel_size: 3, padding: same, activation: relu}
        name: right
        from: squeezed
      - {Concatenate: {}, from: [left, right]}

model:
  inputs: {image: [$size, $size, 3]}
  layers:
    - Conv2D: {filters: 64, kernel_size: 3, strides: 2, activation: relu}
    - MaxPooling2D: {pool_size: 3, strides: 2}
    - {fire: {squeeze: 16}, repeat: 2}
    - MaxPooling2D: {pool_size: 3, strides: 2}
    - {fire: {squeeze: 32}, repeat: 2}
    - MaxPooling2D: {pool_size: 3, strides: 2}
    - {fire: {}, each: {squeeze: [48, 48, 64, 64]}}
    - Dropout: 0.5
    - Conv2D: {filters: $classes, kernel_size: 1, activation: relu}
    - GlobalAveragePooling2D
    - Softmax

loss: sparse_categorical_crossentropy
train: {epochs: 1}
