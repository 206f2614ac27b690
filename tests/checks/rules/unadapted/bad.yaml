# A preprocessing layer has no statistics or vocabulary. An unadapted `Normalization` is the identity.
model:
  inputs: {x: [4]}
  layers:
    - Normalization
