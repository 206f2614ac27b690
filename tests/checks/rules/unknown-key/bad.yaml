# A key that nothing reads. Keras itself accepts some misspelt arguments without a word.
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: 1, activaton: relu}
