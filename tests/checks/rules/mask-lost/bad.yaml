# An expression would treat masked steps as data.
model:
  inputs: {x: {shape: [20], dtype: int32}}
  layers:
    - Embedding: {input_dim: 50, output_dim: 8, mask_zero: true}
    - Lambda: mean(x, axis=1)
