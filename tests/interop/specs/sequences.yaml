description: Recurrent layers, their states and masks.
shared:
  step:
    layers: [{Dense: 3}, BatchNormalization, {Dense: 2}]
model:
  inputs:
    source: {shape: [5], dtype: int32}
    target: {shape: [4], dtype: int32}
  layers:
    - {Embedding: {input_dim: 9, output_dim: 4, mask_zero: true}, from: source}
    - Lambda: x * 2
    - Bidirectional: {layer: {GRU: {units: 3, return_sequences: true, recurrent_activation: hard_sigmoid}}}
    - {LSTM: {units: 4, return_sequences: true, return_state: true}, name: encoder}
    - {Embedding: {input_dim: 9, output_dim: 4, mask_zero: true}, from: target, name: words}
    - LSTM: {units: 4, return_sequences: true}
      from: {sequences: words, initial_state: [encoder.1, encoder.2]}
      name: decoder
    - {Embedding: {input_dim: 9, output_dim: 4}, from: target, name: unmasked_words}
    - {Add: {}, from: [unmasked_words, decoder]}
    - TimeDistributed: {layer: step}
    - GlobalAveragePooling1D
