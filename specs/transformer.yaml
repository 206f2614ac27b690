# A transformer classifier. The padding mask passes through the Lambda that adds position embeddings.
params: {length: 16, width: 32, heads: 2, depth: 2}

data:
  source: {table: data/requests.csv}
  inputs:
    words: {text: {field: text, tokens: 1000, length: $length}}
  targets: {topic: topic}
  split: {validation: 0.25}

blocks:
  encoder:
    layers:
      - MultiHeadAttention: {num_heads: $heads, key_dim: $($width // $heads)}
        from: {query: input, value: input}
        name: attended
      - {Add: {}, from: [input, attended]}
      - {LayerNormalization: {}, name: mixed}
      - Dense: {units: $(2 * $width), activation: relu}
      - {Dense: $width, name: fed}
      - {Add: {}, from: [mixed, fed]}
      - LayerNormalization

model:
  layers:
    - Embedding: {input_dim: $data.words.tokens, output_dim: $width, mask_zero: true}
    - Lambda:
        expr: x + places
        weights: {places: {shape: [$length, $width], initializer: random_uniform}}
      name: placed
    - {encoder: {}, repeat: $depth}
    - GlobalAveragePooling1D
    - Dense: {units: $data.topic.classes, activation: softmax}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
train: {epochs: 30, batch_size: 16}
