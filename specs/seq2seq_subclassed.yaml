# The same encoder as a subclassed keras.Model. It needs `--code specs/encoder.py`.
extends: seq2seq.yaml

blocks:
  encoder:
    layers:
      - code.Encoder: {tokens: $tokens, width: $width}
