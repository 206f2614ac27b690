model:
  inputs: {x: [10, 4]}
  layers:
    - LSTM: {units: 8, return_sequences: true}
    - LSTM: 8
