model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
callbacks:
  - CSVLogger: logs/log.csv
