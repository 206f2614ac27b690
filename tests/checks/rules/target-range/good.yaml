data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: uniform(0, 1)
model:
  layers:
    - Dense: {units: 1, activation: sigmoid}
loss: mse
