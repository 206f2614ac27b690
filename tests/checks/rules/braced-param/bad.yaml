# `${name}` is not how a param is written, and it breaks YAML inside `{...}`.
params: {width: 8}
model:
  inputs: {x: [4]}
  layers:
    - Dense: {units: ${width}}
