"""Writes vectors.txt.gz with NumPy 2, on a processor whose long double is wider than a double.

Each line is a name and numbers. A line for arguments comes before the results for those.
"""
import gzip
import itertools
import numpy as np

np.seterr(all="ignore")
rng = np.random.default_rng(1)
lines = []


def line(name, values):
    values = np.asarray(values)
    parts = values.astype(complex).view(float) if values.dtype.kind == "c" else values.astype(float)
    lines.append(" ".join([name] + [repr(float(x)) for x in parts]))


def signed(*sizes):
    return [sign * x for x in sizes for sign in (1, -1)]


def pairs(values):
    return list(itertools.product(values, repeat=2))


special = signed(0.0, 0.5, 1.0, 2.0, np.inf) + [np.nan]
extreme = signed(5e-324, 1e-200, 1e-9, 1 - 1e-12, 1 + 1e-12, 30.0, 710.2, 1e200, 1.7e308)

x = np.array(special + extreme + [10.0**n for n in range(23)] + list(rng.normal(size=30)))
line("x", x)
for name in "log2 log10 tan asin acos sinh cosh".split():
    line(name, getattr(np, name)(x.astype(np.longdouble)))

x, y = np.array(pairs(special + signed(5e-324, 0.1, 7.0, 1e200))).T
line("x", x)
line("y", y)
for name in "floor_divide remainder nextafter hypot atan2 logaddexp".split():
    line(name, getattr(np, name)(x, y))

z = [complex(*p) for p in pairs(special)]
z += [complex(*p) for a in extreme[::2] for p in [(a, 0.0), (-a, -0.0), (0.0, a), (-a, 1.0), (1.0, -a), (a, a)]]
z = np.array(z + list(np.exp(1j * rng.uniform(-3, 3, 10))) + list(rng.normal(size=40).view(complex)))
line("z", z)
for name in "sqrt exp log log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh sign".split():
    line("c" + name, getattr(np, name)(z.astype(np.clongdouble)))

with gzip.GzipFile("vectors.txt.gz", "wb", mtime=0) as f:
    f.write("\n".join(lines).encode())
