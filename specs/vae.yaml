# A variational autoencoder: sampling in a Lambda, and a KL term that is minimised without a target.
# `--part decoder` gives the generator. The images are those of Debian's dataset-fashion-mnist.
params: {latent: 2}

data:
  source:
    arrays:
      x: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
      y: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz  # colours `plot --embedding mu`
  split: {validation: 0.1}
  inputs:
    pixels: {array: {field: x, reshape: [784], then: x / 255}}
  targets:
    image: {array: {field: x, reshape: [784], then: x / 255}}

shared:
  decoder:
    layers:
      - Dense: {units: 256, activation: relu}
      - Dense: {units: 784, activation: sigmoid}

model:
  layers:
    - {Dense: {units: 256, activation: relu}, name: hidden}
    - {Dense: $latent, from: hidden, name: mu}
    - {Dense: $latent, from: hidden, name: log_variance}
    - Lambda: -0.5 * sum(1 + log_variance - square(mu) - exp(log_variance), axis=-1)
      name: kl
    - Lambda: mu + exp(log_variance / 2) * normal(like=mu)
      name: z
    - {decoder: {}, name: image}
  outputs: [image, kl]

loss: {image: binary_crossentropy, kl: minimize}
loss_weights: {image: 784, kl: 1}
train: {epochs: 10, batch_size: 128}
