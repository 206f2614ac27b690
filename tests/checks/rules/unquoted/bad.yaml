# Inside `{...}`, YAML ends a value at a comma or a bracket.
model:
  inputs: {x: [4]}
  layers:
    - {Lambda: maximum(x, 0)}
