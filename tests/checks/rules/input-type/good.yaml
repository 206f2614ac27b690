data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: normal()
model:
  inputs: {x: {shape: [4], dtype: float32}}
  layers:
    - Dense: 1
loss: mse
