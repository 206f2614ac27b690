# Pixels of 0 to 255 reach a layer with weights as they are.
data:
  source:
    synthetic:
      rows: 60
      fields:
        x: integers(256, shape=[8, 8, 1])
        y: normal()
model:
  layers:
    - MaxPooling2D: 2
    - Flatten
    - Dense: 1
loss: mse
