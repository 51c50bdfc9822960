"""Trains one graph attention network twice: on PyTorch Geometric's layer, and on selvedge's operators.

Both start from the same weights, so their losses agree but for rounding.
With no GPU it runs small, on the emulator.
"""

import copy
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import GATConv

import selvedge as sv
import selvedge.torch as st

FEATURES, HEADS, CHANNELS, CLASSES = 32, 4, 16, 8

Layer = Callable[[GATConv, Tensor], Tensor]


class Run(NamedTuple):
    losses: list[float]
    seconds_a_step: float


def attend(layer: GATConv, x: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """What `layer(x, edges)` computes. No message is stored for each edge."""
    nodes = x.shape[0]
    bias: Tensor = layer.bias
    x = layer.lin(x).view(nodes, layer.heads, -1)
    scores = st.gather((x * layer.att_src).sum(-1), sources)
    scores = scores + st.gather((x * layer.att_dst).sum(-1), targets)
    shares = st.group_softmax(F.leaky_relu(scores, layer.negative_slope), targets, nodes)
    return st.group_reduce(x, targets, nodes, sources=sources, weights=shares).flatten(1) + bias


def train(layers: torch.nn.ModuleList, run: Layer, x: Tensor, labels: Tensor, steps: int) -> Run:
    optimizer, losses, times = torch.optim.Adam(layers.parameters(), lr=0.01), [], []
    for _ in range(steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = F.cross_entropy(run(layers[1], F.elu(run(layers[0], x))), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())  # This waits for the step.
        times.append(time.perf_counter() - start)
    return Run(losses, sorted(times)[steps // 2])


def compare(nodes: int, edges: int, steps: int, place: str) -> tuple[Run, Run]:
    """PyTorch Geometric's run, and ours."""
    torch.manual_seed(0)
    # Each node's features hint faintly at its class, and half of the edges stay within a class.
    labels = torch.arange(nodes) % CLASSES
    x = torch.randn(nodes, FEATURES) + 0.3 * torch.randn(CLASSES, FEATURES)[labels]
    graph = torch.randint(nodes // CLASSES * CLASSES, (2, edges))
    graph[1, ::2] += graph[0, ::2] % CLASSES - graph[1, ::2] % CLASSES
    x, labels, graph = x.to(place), labels.to(place), graph.to(place)

    first = GATConv(FEATURES, CHANNELS, HEADS, add_self_loops=False)
    second = GATConv(HEADS * CHANNELS, CLASSES, add_self_loops=False)
    layers = torch.nn.ModuleList([first, second]).to(place)
    theirs = train(copy.deepcopy(layers), lambda layer, x: layer(x, graph), x, labels, steps)

    sources, targets = (st.presort(ends, nodes) for ends in graph)
    ours = train(layers, lambda layer, x: attend(layer, x, sources, targets), x, labels, steps)
    return theirs, ours


def main() -> None:
    if torch.cuda.is_available():
        runs = compare(nodes=100_000, edges=2_000_000, steps=30, place="cuda")
    else:
        sv.set_default_device("emulator")
        runs = compare(nodes=200, edges=2000, steps=20, place="cpu")
    for name, (losses, seconds) in zip(["PyTorch Geometric", "selvedge"], runs, strict=True):
        print(f"{name:18} loss {losses[0]:.5f} -> {losses[-1]:.5f}, {seconds * 1e3:.2f} ms a step")


if __name__ == "__main__":
    main()
