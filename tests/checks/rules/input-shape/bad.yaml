# The data do not have the shape that `model.inputs` declares.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: normal()
model:
  inputs: {x: [5]}
  layers:
    - Dense: 1
loss: mse
