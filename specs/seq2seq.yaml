# An LSTM encoder hands its two states to a decoder, which learns to reverse a row of digits.
params: {tokens: 10, width: 64}

data:
  source:
    synthetic:
      rows: 2000
      fields:
        question: integers(1, $tokens, shape=[6])
        answer: flip(question, axis=1)
        answer_so_far: pad(answer[:, :-1], [[0, 0], [1, 0]])
  split: {validation: 0.1}

blocks:
  encoder:
    layers:
      - Embedding: {input_dim: $tokens, output_dim: 16}
      - LSTM: {units: $width, return_state: true}

model:
  inputs:
    question: {shape: [6], dtype: int32}
    answer_so_far: {shape: [6], dtype: int32}
  layers:
    - {encoder: {}, from: question, name: encoded}
    - {Embedding: {input_dim: $tokens, output_dim: 16}, from: answer_so_far, name: embedded}
    - LSTM: {units: $width, return_sequences: true}
      from: {sequences: embedded, initial_state: [encoded.1, encoded.2]}
    - {Dense: {units: $tokens, activation: softmax}, name: answer}

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: 5e-3}
train: {epochs: 15}
