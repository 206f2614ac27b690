class_name: Sequential
config:
- class_name: Convolution2D
  config:
    W_regularizer: {l1: 0.0, l2: 0.009999999776482582, name: WeightRegularizer}
    activation: relu
    batch_input_shape: !!python/tuple [null, 2, 4, 4]
    bias: true
    border_mode: valid
    dim_ordering: th
    init: he_normal
    input_dtype: float32
    name: convolution2d_1
    nb_col: 2
    nb_filter: 3
    nb_row: 2
    subsample: !!python/tuple [1, 1]
- class_name: Reshape
  config: {name: reshape_1, target_shape: !!python/tuple [3, 9]}
- class_name: Dropout
  config: {name: dropout_1, p: 0.25}
- class_name: LSTM
  config: {activation: tanh, consume_less: cpu, dropout_U: 0.0, dropout_W: 0.0, forget_bias_init: one,
    init: glorot_uniform, inner_activation: hard_sigmoid, inner_init: orthogonal, name: lstm_1, output_dim: 2}
loss: mse
optimizer: {epsilon: 1.0e-07, lr: 0.0020000000949949026, name: RMSprop, rho: 0.9}
