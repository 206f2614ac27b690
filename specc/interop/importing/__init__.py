"""A Keras model as the spec that a person would have written for it."""
