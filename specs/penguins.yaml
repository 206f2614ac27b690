# A table in, a class out: numbers are standardised, categories one-hot encoded and gaps filled.
name: penguins
params: {width: 32}

data:
  source: {table: data/penguins.csv}
  inputs:
    features: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g, island, sex]
  targets:
    species: species
  split: {validation: 0.2, test: 0.1}

model:
  layers:
    - Dense: {units: $width, activation: relu}
    - Dropout: 0.2
    - Dense: {units: $data.species.classes, activation: softmax}
      name: species

loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {Adam: {learning_rate: 1e-2}}
train: {epochs: 50, batch_size: 32}
callbacks:
  - EarlyStopping: {patience: 5}
