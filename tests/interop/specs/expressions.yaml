description: Lambda expressions of every sort.
model:
  inputs: {x: [3, 4], y: [4]}
  layers:
    - {Dense: 4, from: x, name: a}
    - {Lambda: "-(a - (y[:, None] - 1)) ** 2 / (2 * (1 + abs(a))) + (-2) ** 2", name: arithmetic}
    - {Lambda: "where((a > 0) & (a != 1), a % 2, a // 0.5)[..., ::-1][:, 1:, 0]", name: choices}
    - {Lambda: "h = split(a, 2, axis=-1); concatenate([h[1], tanh(h[0])], axis=1)", name: pieces}
    - {Lambda: "softmax(a @ transpose(a, [0, 2, 1]) / sqrt(4), axis=-1) @ a", name: attention}
    - {Lambda: "einsum('bij,bj->bi', a, y) + cast(argmax(a, axis=-1), 'float32')", name: products}
    - {Lambda: "reshape(cumsum(clip(a, -1, 1), axis=1), [-1, 12])", name: flat}
    - {Lambda: "pad(take(a, [0, 2], axis=2), [[0, 0], [1, 0], [0, 0]]) * [1.0, 2.0]", name: picked}
    - {Lambda: {expr: "mean(abs(a) ** p, axis=1) ** (1 / p) + normalize(y)", weights: {p: 3.0}}, name: pooled}
    - {MultiHeadAttention: {num_heads: 2, key_dim: 3}, from: {query: a, value: attention}, name: heads}
    - {Lambda: "one_hot(argsort(y, axis=-1), 4)", name: ranks}
  outputs: [ranks, heads, arithmetic, choices, pieces, attention, products, flat, picked, pooled]
