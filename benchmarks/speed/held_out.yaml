# Workloads that judge `plan: auto`. Its rule is not tuned on them.

deep_table:
  small: {rows: 3210, batch: 32, epochs: 5, width: 48}
  large: {rows: 16010, batch: 64, epochs: 50, width: 192}
  blocks:
    stage:
      layers: [{Dense: {units: $width, use_bias: false}}, BatchNormalization, {Activation: gelu}, {Dropout: 0.1}]
  model:
    inputs: {x: [40]}
    layers:
      - {stage: {}, repeat: 4}
      - {Dense: {units: 7, activation: softmax}, name: y}

two_way_rnn:
  small: {rows: 330, batch: 16, epochs: 3, ids: 1000, width: 16}
  large: {rows: 1290, batch: 64, epochs: 50, ids: 5000, width: 64}
  model:
    inputs: {x: {shape: [40], dtype: int32}}
    layers:
      - Embedding: {input_dim: $ids, output_dim: $width}
      - Bidirectional: {layer: {SimpleRNN: $width}}
      - {Dense: {units: 4, activation: softmax}, name: y}

text_cnn:
  small: {rows: 1610, batch: 32, epochs: 5, ids: 2000, width: 16}
  large: {rows: 1290, batch: 64, epochs: 50, ids: 10000, width: 128}
  model:
    inputs: {x: {shape: [120], dtype: int32}}
    layers:
      - Embedding: {input_dim: $ids, output_dim: $width}
      - Conv1D: {filters: $width, kernel_size: 5, activation: relu}
      - GlobalMaxPooling1D
      - {Dense: {units: 4, activation: softmax}, name: y}

separable:
  small: {rows: 1610, batch: 16, epochs: 50, side: 12, width: 8}
  large: {rows: 650, batch: 32, epochs: 10, side: 48, width: 32}
  model:
    inputs: {x: [$side, $side, 3]}
    layers:
      - Conv2D: {filters: $width, kernel_size: 3, strides: 2, activation: relu}
      - SeparableConv2D: {filters: $(2 * $width), kernel_size: 3, activation: relu}
      - GlobalAveragePooling2D
      - {Dense: {units: 5, activation: softmax}, name: y}

bottleneck:
  small: {rows: 6410, batch: 16, epochs: 20, features: 20, width: 32}
  large: {rows: 5130, batch: 512, epochs: 50, features: 1024, width: 1024}
  model:
    inputs: {x: [$features]}
    layers:
      - Dense: {units: $width, activation: tanh}
      - Dense: {units: $($width // 4), activation: tanh}
      - Dense: {units: $width, activation: tanh}
      - {Dense: {units: 10, activation: softmax}, name: y}
