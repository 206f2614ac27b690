# A name from Keras 1 or 2, such as `lr`, `nb_epoch`, `val_acc`, `input_shape` or `Convolution2D`.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 1
loss: mse
optimizer: {Adam: {lr: 1e-3}}
