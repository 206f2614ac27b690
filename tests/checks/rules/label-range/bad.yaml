# A label lies outside what its loss takes, such as 2 for binary cross-entropy, which makes the loss negative.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: integers(1, 3, shape=[2])
model:
  layers:
    - Dense: {units: 2, activation: sigmoid}
loss: binary_crossentropy
