"""The encoder of seq2seq_subclassed.yaml."""

import keras


class Encoder(keras.Model):
    def __init__(self, tokens, width, **kwargs):
        super().__init__(**kwargs)
        self.embedding = keras.layers.Embedding(tokens, 16)
        self.lstm = keras.layers.LSTM(width, return_state=True)

    def call(self, ids):
        return self.lstm(self.embedding(ids))
