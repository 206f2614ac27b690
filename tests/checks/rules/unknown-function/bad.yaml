# An expression calls something that is not in the table of functions.
model:
  inputs: {x: [4]}
  layers:
    - Lambda: tf.square(x)
