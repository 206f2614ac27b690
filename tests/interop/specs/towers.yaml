description: Shared models within each other, several inputs and outputs, and a frozen part.
blocks:
  unit:
    params: {width: 4}
    layers: [{Dense: $width}, BatchNormalization, {LeakyReLU: 0.1}]
shared:
  norm:
    layers: [LayerNormalization]
  tower:
    layers:
      - {unit: {}, each: {width: [5, 4, 3]}}
      - norm
  judge:
    inputs: [p, q]
    layers:
      - {Subtract: {}, from: [p, q], name: gap}
      - {Dense: 2, name: verdict}
    outputs: [gap, verdict]
model:
  inputs: {b: [6], a: [6]}
  layers:
    - {tower: {}, from: a, name: left}
    - {tower: {}, from: b, name: right}
    - {judge: {}, from: [left, right], name: judged, trainable: false}
    - {Dense: {units: 3, activation: softmax}, from: judged.1, name: kind}
    - Lambda: sqrt(maximum(sum(square(left - right), axis=1, keepdims=true), 1e-7))
      name: distance
    - {Dense: 1, from: judged.0, name: amount}
  outputs: [kind, distance, amount]
