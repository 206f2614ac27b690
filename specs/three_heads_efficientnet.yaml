# The same heads on EfficientNetB3, with generalised-mean pooling: a Lambda whose exponent `p` is trained.
extends: three_heads_densenet.yaml

blocks:
  backbone:
    layers:
      - EfficientNetB3: {weights: $weights, include_top: false}
      - Lambda:
          expr: mean(maximum(x, 1e-6) ** p, axis=[1, 2]) ** (1 / p)
          weights: {p: 3.0}
        name: gem
