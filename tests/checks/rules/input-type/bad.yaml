# An input is declared as whole numbers, but its data have fractions, which would be cut off.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: normal()
model:
  inputs: {x: {shape: [4], dtype: int32}}
  layers:
    - Dense: 1
loss: mse
