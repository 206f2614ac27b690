# An output and its target differ in shape. Keras would broadcast one over the other.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: normal()
model:
  layers:
    - Dense: 4
loss: mse
