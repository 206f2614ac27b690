data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: normal()
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
