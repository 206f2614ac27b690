data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(256, shape=[8, 8, 1])
        y: normal()
  inputs:
    x: {image: {then: "255 - x"}}
model:
  layers:
    - Rescaling: $(1 / 255)
    - Flatten
    - Dense: 1
loss: mse
