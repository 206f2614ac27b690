data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(256, shape=[8, 8, 1])
        y: normal()
model:
  layers:
    - Rescaling: $(1 / 255)
    - Flatten
    - Dense: 1
loss: mse
