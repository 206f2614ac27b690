# A loss expects probabilities and gets logits, or the reverse. The last activation is followed through
# reshapes, blocks and shared models.
model:
  inputs: {x: [4]}
  layers:
    - Dense: 10
loss: sparse_categorical_crossentropy
