# A callback would write outside the run folder.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
callbacks:
  - CSVLogger: ../log.csv
