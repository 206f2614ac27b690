data:
  source:
    synthetic:
      rows: 60
      fields:
        x: normal(shape=[4])
        y: integers(0, 2, shape=[2])
model:
  layers:
    - Dense: {units: 2, activation: sigmoid}
loss: binary_crossentropy
