# The smallest spec: 101 points on y = 3x plus noise, and one weight that should end near 3.
data:
  source:
    synthetic:
      rows: 101
      fields: {x: "linspace(-1, 1)", y: "3 * x + 0.33 * normal()"}

model:
  layers:
    - Dense: 1

loss: mse
optimizer: {SGD: 0.01}
train: {epochs: 200}
