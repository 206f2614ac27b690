# A layer drops a mask, so that padding counts as data after it.
model:
  inputs: {x: {shape: [20], dtype: int32}}
  layers:
    - Embedding: {input_dim: 50, output_dim: 8, mask_zero: true}
    - GlobalMaxPooling1D
