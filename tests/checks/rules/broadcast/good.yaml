model:
  inputs: {x: [4]}
  layers:
    - Dense: 2
loss: {Lambda: "square(y_true[:, :1] - y_pred[:, :1])"}
