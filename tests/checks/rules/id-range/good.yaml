data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(50, shape=[4])
        y: normal()
model:
  layers:
    - Embedding: {input_dim: 50, output_dim: 4}
    - Flatten
    - Dense: 1
loss: mse
