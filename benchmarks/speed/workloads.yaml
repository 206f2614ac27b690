# Every output is a softmax, trained with Adam on sparse cross-entropy and scored by accuracy.
# `rows` makes an epoch of plain `fit` last about half a second. `ids` is the size of an input's vocabulary.

table:
  small: {rows: 24010, batch: 32, features: 30, width: 64}
  large: {rows: 38410, batch: 128, features: 100, width: 256}
  model:
    inputs: {x: [$features]}
    layers:
      - {Dense: {units: $width, activation: relu}, repeat: 2}
      - {Dense: {units: 2, activation: softmax}, name: y}

images:
  small: {rows: 12810, batch: 32, width: 128}
  large: {rows: 16010, batch: 128, width: 512}
  model:
    inputs: {x: [784]}
    layers:
      - Dense: {units: $width, activation: relu}
      - {Dense: {units: 10, activation: softmax}, name: y}

bag_of_words:
  small: {rows: 6410, batch: 32, words: 1000}
  large: {rows: 3210, batch: 64, words: 5000}
  model:
    inputs: {x: [$words]}
    layers:
      - Dense: {units: 512, activation: relu}
      - {Dense: {units: 20, activation: softmax}, name: y}

lstm:
  small: {rows: 1610, batch: 32, ids: 5000, width: 32}
  large: {rows: 650, batch: 32, ids: 20000, width: 128}
  model:
    inputs: {x: {shape: [80], dtype: int32}}
    layers:
      - Embedding: {input_dim: $ids, output_dim: $width}
      - LSTM: $width
      - {Dense: {units: 2, activation: softmax}, name: y}

transformer:
  small: {rows: 2570, batch: 32, ids: 5000, width: 32, heads: 2}
  large: {rows: 650, batch: 32, ids: 20000, width: 128, heads: 4}
  model:
    inputs: {x: {shape: [64], dtype: int32}}
    layers:
      - {Embedding: {input_dim: $ids, output_dim: $width}, name: words}
      - MultiHeadAttention: {num_heads: $heads, key_dim: $($width // $heads)}
        from: {query: words, value: words}
      - Lambda: x + words
      - {LayerNormalization: {}, name: mixed}
      - Dense: {units: $(2 * $width), activation: relu}
      - Dense: $width
      - Lambda: x + mixed
      - LayerNormalization
      - GlobalAveragePooling1D
      - {Dense: {units: 2, activation: softmax}, name: y}

conv1d:
  small: {rows: 6410, batch: 32, width: 32}
  large: {rows: 2570, batch: 64, width: 128}
  blocks:
    stage:
      layers: [{Conv1D: {filters: $width, kernel_size: 3, padding: same}}, BatchNormalization, ReLU]
  model:
    inputs: {x: [100, 8]}
    layers:
      - {stage: {}, repeat: 2}
      - GlobalAveragePooling1D
      - {Dense: {units: 4, activation: softmax}, name: y}

conv2d:
  small: {rows: 3850, batch: 128, width: 32}
  large: {rows: 1290, batch: 128, width: 64}
  model:
    inputs: {x: [28, 28, 1]}
    layers:
      - Conv2D: {filters: $width, kernel_size: 3, activation: relu}
      - MaxPooling2D: 2
      - Conv2D: {filters: $(2 * $width), kernel_size: 3, activation: relu}
      - MaxPooling2D: 2
      - Flatten
      - {Dense: {units: 10, activation: softmax}, name: y}

embeddings:
  small: {rows: 19210, batch: 64, ids: 2000, width: 16}
  large: {rows: 15370, batch: 256, ids: 20000, width: 32}
  model:
    inputs: {user: {shape: [1], dtype: int32}, item: {shape: [1], dtype: int32}}
    layers:
      - {Embedding: {input_dim: $ids, output_dim: $width}, from: user, name: taste}
      - {Embedding: {input_dim: $ids, output_dim: $width}, from: item, name: traits}
      - {Concatenate: {}, from: [taste, traits]}
      - Flatten
      - Dense: {units: 64, activation: relu}
      - {Dense: {units: 5, activation: softmax}, name: y}

siamese:
  small: {rows: 12810, batch: 32, features: 64, width: 64}
  large: {rows: 12810, batch: 128, features: 784, width: 128}
  shared:
    tower:
      layers:
        - Dense: {units: $width, activation: relu}
        - Dropout: 0.1
        - Dense: {units: $width, activation: relu}
  model:
    inputs: {a: [$features], b: [$features]}
    layers:
      - {tower: {}, from: a, name: left}
      - {tower: {}, from: b, name: right}
      - Lambda: abs(left - right)
      - {Dense: {units: 2, activation: softmax}, name: y}

three_heads:
  small: {rows: 12810, batch: 32, width: 64}
  large: {rows: 19210, batch: 128, width: 384}
  model:
    inputs: {x: [50]}
    layers:
      - {Dense: {units: $width, activation: relu}, repeat: 2, name: trunk}
      - {Dense: {units: 2, activation: softmax}, from: trunk, name: y}
      - {Dense: {units: 5, activation: softmax}, from: trunk, name: y2}
      - {Dense: {units: 20, activation: softmax}, from: trunk, name: y3}
    outputs: [y, y2, y3]

residual:
  small: {rows: 1610, batch: 32, side: 16, width: 16}
  large: {rows: 266, batch: 32, side: 32, width: 32}
  blocks:
    unit:
      layers:
        - Conv2D: {filters: $width, kernel_size: 3, padding: same, use_bias: false}
        - BatchNormalization
        - ReLU
        - Conv2D: {filters: $width, kernel_size: 3, padding: same, use_bias: false}
        - BatchNormalization
        - Lambda: relu(x + input)
  model:
    inputs: {x: [$side, $side, 3]}
    layers:
      - Conv2D: {filters: $width, kernel_size: 3, padding: same, activation: relu}
      - {unit: {}, repeat: 2}
      - GlobalAveragePooling2D
      - {Dense: {units: 10, activation: softmax}, name: y}

streamed: # the inputs get fresh noise whenever they are read, so no epoch can be kept in memory
  small: {rows: 12810, batch: 32, noise: 0.1, features: 64, width: 64}
  large: {rows: 12810, batch: 128, noise: 0.1, features: 784, width: 256}
  model:
    inputs: {x: [$features]}
    layers:
      - {Dense: {units: $width, activation: relu}, repeat: 2}
      - {Dense: {units: 10, activation: softmax}, name: y}

few_rows:
  small: {rows: 300, batch: 32, epochs: 300, features: 8, width: 16}
  large: {rows: 900, batch: 32, epochs: 300, features: 40, width: 128}
  model:
    inputs: {x: [$features]}
    layers:
      - {Dense: {units: $width, activation: relu}, repeat: 2}
      - {Dense: {units: 3, activation: softmax}, name: y}

forecast:
  small: {rows: 3210, batch: 32, width: 32}
  large: {rows: 1610, batch: 64, width: 128}
  model:
    inputs: {x: [30, 8]}
    layers:
      - GRU: $width
      - {Dense: {units: 3, activation: softmax}, name: y}
