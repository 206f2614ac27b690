# A bag of 1,000 words, with a clipped cross-entropy written as an expression.
data:
  source: {table: data/requests.csv}
  inputs:
    words: {text: {field: text, tokens: 1000, mode: multi_hot}}
  targets:
    topic: {class: {field: topic, one_hot: true}}
  split: {validation: 0.25}

model:
  layers:
    - Dense: {units: 512, activation: relu}
    - Dropout: 0.5
    - Dense: {units: $data.topic.classes, activation: softmax}

loss:
  Lambda: -sum(y_true * log(clip(y_pred, 1e-7, 1 - 1e-7)), axis=-1)
metrics: [accuracy]
train: {epochs: 20}
