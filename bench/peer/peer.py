"""PyTorch's side of the products and the solver. It runs after common.py, in one module."""

import gzip
import math
import warnings

import torch

torch.backends.cuda.matmul.allow_tf32 = False
warnings.filterwarnings("ignore", "Sparse")


def einsum(argument):
    expression, sizes = argument.split()
    extents = dict(pair.split("=") for pair in sizes.split(","))
    terms = expression.split("->")[0].split(",")
    operands = [noise([int(extents[c]) for c in term], i) for i, term in enumerate(terms)]
    return lambda: torch.einsum(expression, *operands).contiguous()


def matmul(side):
    a, b, c = (noise([int(side)] * 2, i).bfloat16() for i in range(3))
    return lambda: torch.matmul(a, b, out=c)


def read_matrix(path):
    """Reads a real Matrix Market file in coordinate form."""
    with (gzip.open if path.endswith(".gz") else open)(path, "rt") as file:
        symmetric = "symmetric" in next(file).lower()
        size, *entries = (line.split() for line in file if line.strip() and line[0] != "%")
    a = torch.zeros(int(size[0]), int(size[1]), dtype=torch.float64)
    rows, cols = ([int(entry[i]) - 1 for entry in entries] for i in range(2))
    a[rows, cols] = torch.tensor([float(entry[2]) for entry in entries], dtype=torch.float64)
    return (a + a.T - a.diag().diag() if symmetric else a).cuda()


def cg(path):
    """The algorithm of examples/cg."""
    dense = read_matrix(path)
    a, diagonal, n = dense.to_sparse_csr(), dense.diag(), len(dense)

    def solve():
        x, r = torch.zeros_like(diagonal), torch.ones_like(diagonal)
        p = r / diagonal
        rz = r.dot(p)
        for _ in range(10 * n):
            ap = a.mv(p)
            alpha = rz / p.dot(ap)
            x.addcmul_(p, alpha)
            r.addcmul_(ap, alpha, value=-1)
            z = r / diagonal
            previous, rz = rz, r.dot(z)
            p = z.addcmul_(p, rz / previous)
            if r.norm().item() <= 1e-8 * math.sqrt(n):
                break
        return x

    return solve


serve({"einsum": einsum, "matmul": matmul, "cg": cg})
