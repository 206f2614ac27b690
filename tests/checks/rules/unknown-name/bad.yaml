# `from`, `outputs`, `freeze`, an expression or a mapping by output names something that is not there.
model:
  inputs: {x: [4]}
  layers:
    - {Dense: 4, name: hidden}
    - {Dense: 1, from: hiden}
