"""PyTorch's and CuPy's side of the array cases. It runs after common.py, in one module."""

import functools
import json

RATE, VOLATILITY = 0.02, 0.3


def black_scholes(s, k, t):
    def cdf(x):
        return 0.5 * (1 + torch.erf(x * 0.7071067811865476))

    spread = VOLATILITY * torch.sqrt(t)
    d1 = (torch.log(s / k) + (RATE + VOLATILITY * VOLATILITY / 2) * t) / spread
    return s * cdf(d1) - k * torch.exp(-RATE * t) * cdf(d1 - spread)


def sqdist(a, b):
    d = a - b
    return (d * d).sum()


def softmax(x):
    e = torch.exp(x - x.amax(1, keepdim=True))
    return e / e.sum(1, keepdim=True)


@functools.cache
def compiled(formula):
    return torch.compile(formula, dynamic=False, fullgraph=True)


def on_noise(formula, operands, offset=0, fused=False):
    """Returns the case that gives a formula some operands, whose shape is the case's argument."""

    def case(shape):
        inputs = [noise(json.loads(shape), i) + offset for i in range(operands)]
        return functools.partial(compiled(formula) if fused else formula, *inputs)

    return case


def normal(shape):
    return functools.partial(torch.randn, json.loads(shape), device="cuda")


def sort(shape):
    import cupy  # No other case needs it.

    return functools.partial(cupy.sort, cupy.from_dlpack(noise(json.loads(shape), 0)))


@functools.cache
def pool(size, operand):
    return noise([size], operand)


def views(argument):
    """One operation on strided views; see shapeCase in shapes.go."""
    case = json.loads(argument)
    op, axes = getattr(torch, case["Op"]), case["Axes"]
    xs = [pool(case["Pool"], i).as_strided(v["Shape"], v["Strides"], v["Offset"]) for i, v in enumerate(case["Views"])]
    if axes:
        return functools.partial(op, *xs, axes[0] if len(axes) == 1 else axes)
    # Left alone, PyTorch would lay the result out like an operand, and so transpose nothing.
    shape = torch.broadcast_tensors(*xs)[0].shape
    return lambda: op(*xs, out=torch.empty(shape, device="cuda"))


serve(
    {
        "expr-add": on_noise(torch.add, 2),
        "expr-colsum": on_noise(lambda x: x.sum(0), 1),
        "expr-cumsum": on_noise(lambda x: x.cumsum(0), 1),
        "expr-normal": normal,
        "expr-black-scholes": on_noise(black_scholes, 3, offset=2, fused=True),
        "expr-small": on_noise(black_scholes, 3, offset=2, fused=True),
        "expr-sqdist": on_noise(sqdist, 2, fused=True),
        "expr-softmax": on_noise(softmax, 1, fused=True),
        "expr-topk": on_noise(lambda x: x.topk(100).values, 1),
        "expr-sort": sort,
        "expr-shapes": views,
    }
)
