# An output has no loss while others have, or there are training settings but no loss at all.
model:
  inputs: {x: [4]}
  layers:
    - {Dense: 1, name: a}
    - {Dense: 1, name: b}
  outputs: [a, b]
loss: {a: mse}
