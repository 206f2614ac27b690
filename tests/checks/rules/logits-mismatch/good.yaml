model:
  inputs: {x: [4]}
  layers:
    - Dense: 10
loss: {SparseCategoricalCrossentropy: {from_logits: true}}
