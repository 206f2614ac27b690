backend: !!python/unicode 'tensorflow'
class_name: Sequential
config:
- class_name: Conv1D
  config:
    activation: !!python/unicode 'relu'
    batch_input_shape: !!python/tuple [null, 6, 2]
    dilation_rate: &id001 !!python/tuple [1]
    filters: !!python/object/apply:numpy.core.multiarray.scalar
    - !!python/object/apply:numpy.dtype
      args: [i8, 0, 1]
      state: !!python/tuple [3, <, null, null, null, -1, -1, 0]
    - !!binary |
      BQAAAAAAAAA=
    kernel_size: !!python/object/new:tensorflow.python.training.tracking.data_structures.ListWrapper
      listitems: [3]
    name: stem/conv
    strides: *id001
- class_name: Reshape
  config:
    name: reshape_1
    target_shape: !!python/object/apply:numpy.core.multiarray._reconstruct
      args:
      - !!python/name:numpy.ndarray ''
      - !!python/tuple [0]
      - !!binary |
        Yg==
      state: !!python/tuple
      - 1
      - !!python/tuple [2]
      - !!python/object/apply:numpy.dtype
        args: [i4, false, true]
        state: !!python/tuple [3, <, null, null, null, -1, -1, 0]
      - false
      - !!binary |
        AgAAAAoAAAA=
keras_version: 2.1.5
