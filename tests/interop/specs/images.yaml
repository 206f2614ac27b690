description: Convolutions, and the layers and activations that Keras 2 has only as operations.
model:
  inputs: {pixels: [8, 8, 3]}
  layers:
    - RandomFlip
    - SpatialDropout2D: 0.5
    - Rescaling: {scale: 0.5, offset: -1}
    - Normalization: {mean: [0.1, 0.2, 0.3], variance: [1, 2, 3]}
    - ZeroPadding2D: [[0, 1], [1, 0]]
    - {Conv2D: {filters: 4, kernel_size: 3, strides: 2, activation: silu}, name: stem}
    - SeparableConv2D: {filters: 4, kernel_size: 3, padding: same, activation: hard_sigmoid}
    - BatchNormalization
    - {PReLU: {shared_axes: [1, 2]}, name: branch}
    - {Add: {}, from: [stem, branch]}
    - Conv2DTranspose: {filters: 2, kernel_size: 2, strides: 2, activation: mish}
    - DepthwiseConv2D: {kernel_size: 2, activation: relu6}
    - MaxPooling2D
    - GlobalAveragePooling2D: {keepdims: true}
    - Flatten
    - Dense: {units: 3, activation: gelu, kernel_regularizer: {L2: 1e-3}}
    - UnitNormalization
