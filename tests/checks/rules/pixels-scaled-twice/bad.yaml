# Pixels that are scaled already meet a Rescaling layer, or an application, which scales them itself.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(256, shape=[8, 8, 1])
        y: normal()
  inputs:
    x: {image: {then: "x / 255"}}
model:
  layers:
    - Rescaling: $(1 / 255)
    - Flatten
    - Dense: 1
loss: mse
