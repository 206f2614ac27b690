# An id lies outside its Embedding's rows. Under XLA it would be clamped without a word.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(50, shape=[4])
        y: normal()
model:
  layers:
    - Embedding: {input_dim: 49, output_dim: 4}
    - Flatten
    - Dense: 1
loss: mse
