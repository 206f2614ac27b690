"""A plain PyTorch loop over tensors in memory, on each workload written again as a module."""

import torch
import torch._dynamo  # an optimizer imports it on first use
from serving import read_case, serve
from torch import nn


class Wired(nn.Module):
    """Named parts, and a function of the module and its inputs."""

    def __init__(self, wiring, **parts):
        super().__init__()
        self.wiring = wiring
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, *inputs):
        return self.wiring(self, *inputs)


def dense(*sizes):
    """With a ReLU after each layer but the last."""
    pairs = zip(sizes, sizes[1:], strict=False)
    return nn.Sequential(*[part for pair in pairs for part in (nn.Linear(*pair), nn.ReLU())][:-1])


def recurrent(first, rnn, classes):
    def wiring(m, x):
        return m.head(m.rnn(m.first(x))[0][:, -1])

    return Wired(wiring, first=first, rnn=rnn, head=nn.Linear(rnn.hidden_size, classes))


def convolutional(*parts):
    return Wired(lambda m, x: m.body(x.movedim(-1, 1)), body=nn.Sequential(*parts))


def transformer(ids, width, heads, **_):
    return Wired(
        lambda m, x: m.head(m.block(m.words(x)).mean(1)),
        words=nn.Embedding(ids, width),
        block=nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0.0, batch_first=True),
        head=nn.Linear(width, 2),
    )


def conv1d(width, **_):
    stages = [
        (nn.Conv1d(given, width, 3, padding=1), nn.BatchNorm1d(width), nn.ReLU()) for given in (8, width)
    ]
    return convolutional(*stages[0], *stages[1], nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(width, 4))


def conv2d(width, **_):
    stages = [
        (nn.Conv2d(*sizes, 3), nn.ReLU(), nn.MaxPool2d(2)) for sizes in ((1, width), (width, 2 * width))
    ]
    return convolutional(*stages[0], *stages[1], nn.Flatten(), nn.Linear(50 * width, 10))


def residual(width, **_):
    def half():
        return nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)

    def unit():
        return Wired(lambda m, x: (x + m.body(x)).relu(), body=nn.Sequential(*half(), nn.ReLU(), *half()))

    stem = nn.Conv2d(3, width, 3, padding=1), nn.ReLU()
    return convolutional(*stem, unit(), unit(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 10))


def embeddings(ids, width, **_):
    return Wired(
        lambda m, user, item: m.head(torch.cat([m.taste(user), m.traits(item)], -1).flatten(1)),
        taste=nn.Embedding(ids, width),
        traits=nn.Embedding(ids, width),
        head=dense(2 * width, 64, 5),
    )


def siamese(features, width, **_):
    tower = nn.Sequential(
        nn.Linear(features, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, width), nn.ReLU()
    )
    return Wired(
        lambda m, a, b: m.head((m.tower(a) - m.tower(b)).abs()), tower=tower, head=nn.Linear(width, 2)
    )


def three_heads(width, **_):
    def wiring(m, x):
        trunk = m.trunk(x).relu()
        return [head(trunk) for head in m.heads]

    heads = nn.ModuleList(nn.Linear(width, classes) for classes in (2, 5, 20))
    return Wired(wiring, trunk=dense(50, width, width), heads=heads)


MODELS = {
    "table": lambda features, width, **_: dense(features, width, width, 2),
    "images": lambda width, **_: dense(784, width, 10),
    "bag_of_words": lambda words, **_: dense(words, 512, 20),
    "lstm": lambda ids, width, **_: recurrent(
        nn.Embedding(ids, width), nn.LSTM(width, width, batch_first=True), 2
    ),
    "streamed": lambda features, width, **_: dense(features, width, width, 10),
    "few_rows": lambda features, width, **_: dense(features, width, width, 3),
    "forecast": lambda width, **_: recurrent(nn.Identity(), nn.GRU(8, width, batch_first=True), 3),
} | {it.__name__: it for it in (transformer, conv1d, conv2d, residual, embeddings, siamese, three_heads)}


def train(folder, setting, stopwatch):
    case, inputs, targets = read_case(folder)
    inputs, targets = (
        list(map(torch.from_numpy, inputs)),
        [torch.from_numpy(y).long() for y in targets.values()],
    )
    torch.manual_seed(0)
    model = MODELS[case["name"]](**case)
    optimizer = torch.optim.Adam(model.parameters(), eps=1e-7)
    for _ in range(case["epochs"]):
        total = right = 0
        for rows in torch.randperm(case["rows"]).split(case["batch"]):
            batch = [x[rows] for x in inputs]
            outputs = model(
                *([x + case["noise"] * torch.randn_like(x) for x in batch] if case["noise"] else batch)
            )
            heads = [(logits, y[rows]) for logits, y in zip(_listed(outputs), targets, strict=True)]
            loss = sum(nn.functional.cross_entropy(logits, y) for logits, y in heads)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(rows)
            right += sum((logits.argmax(1) == y).sum().item() for logits, y in heads)
        if stopwatch.lap(total / case["rows"]):
            break
    torch.save(model.state_dict(), folder / "trained.pt")
    parameters = sum(weight.numel() for weight in model.parameters())
    stopwatch.stop(parameters=parameters, accuracy=right / case["rows"] / len(targets))


def _listed(outputs):
    return outputs if isinstance(outputs, list) else [outputs]


serve(train)
