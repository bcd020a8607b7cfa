"""PyTorch's side of the benchmark. It answers each line of input with a number."""

import math
import sys
import time

import torch

torch.backends.cuda.matmul.allow_tf32 = False


def noise(shape, seed):
    h = torch.arange(math.prod(shape), device="cuda") + seed
    for _ in range(3):
        h = (h ^ h >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return ((h >> 8).float() / 8388608 - 1).reshape(shape)


for line in sys.stdin:
    command, *words = line.split()
    if command == "load":  # an expression, and its extents as a=2,b=3
        expression = words[0]
        extents = dict(pair.split("=") for pair in words[1].split(","))
        terms = expression.split("->")[0].split(",")
        operands = [noise([int(extents[c]) for c in term], i << 28) for i, term in enumerate(terms)]
        result = torch.einsum(expression, *operands).contiguous()
        torch.cuda.synchronize()
        print(result.numel())
    elif command == "time":  # a number of runs, after one that is not timed
        torch.einsum(expression, *operands).contiguous()
        torch.cuda.synchronize()
        start = time.perf_counter_ns()
        for _ in range(int(words[0])):
            torch.einsum(expression, *operands).contiguous()
        torch.cuda.synchronize()
        print(time.perf_counter_ns() - start)
    elif command == "element":
        print(result.view(-1)[int(words[0])].item())
