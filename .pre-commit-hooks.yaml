- id: specc-validate
  name: specc validate
  description: Check model specs. Narrow `files` to the folder that holds them.
  entry: specc validate --no-data
  language: python
  files: (^|/)specs/.*\.(ya?ml|json)$
  require_serial: true  # one process imports TensorFlow once
