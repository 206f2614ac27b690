model:
  inputs: {x: [4]}
  layers:
    - {Dense: 1, name: a}
    - {Dense: 1, name: b}
  outputs: [a, b]
loss: {a: mse, b: null}
