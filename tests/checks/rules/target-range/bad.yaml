# The targets lie beyond what the output's activation can give.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: uniform(0, 255)
model:
  layers:
    - Dense: {units: 1, activation: sigmoid}
loss: mse
