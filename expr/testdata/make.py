"""Writes numpy.json.gz: NumPy's answers to the formulas in ../cases_test.go.

    pip install numpy scipy ml_dtypes && python make.py

Each function of that file has a constraint, and its formulas are the strings in backquotes. They are
evaluated for each type that meets the constraint. Floats of 16 bits are computed in float32.
"""

import base64
import gzip
import json
import pathlib
import re
import warnings

import ml_dtypes
import numpy as np
from scipy import special

INTEGER = "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
FLOAT = "float16 bfloat16 float32 float64".split()
COMPLEX = "complex64 complex128".split()
CONSTRAINTS = {
    "Integer": INTEGER,
    "Float": FLOAT,
    "Complex": COMPLEX,
    "Bits": ["bool"] + INTEGER,
    "Ordered": INTEGER + FLOAT,
    "Sortable": ["bool"] + INTEGER + FLOAT,
    "Inexact": FLOAT + COMPLEX,
    "Number": INTEGER + FLOAT + COMPLEX,
    "Comparable": ["bool"] + INTEGER + FLOAT + COMPLEX,
}
inf, nan = np.inf, np.nan


def inputs(name):
    """Returns the operands that the type fixture in ../numpy_test.go describes."""
    T, rng = np.dtype(name), np.random.default_rng(1)

    def plain(*shape):
        small = rng.integers(-8, 9, (2,) + shape)
        if name in COMPLEX:
            return (small[0] + 1j * small[1]) / 4
        return small[0] / 4 if name in FLOAT else small[0] > 0 if name == "bool" else small[0]

    ties = rng.integers(-2, 3, (3, 9))
    if name == "bool":
        y = u = np.array([False, True])
    elif name in INTEGER:
        info = np.iinfo(T)
        edges = [0, 1, 2, 3, 7, 100, info.bits - 1, info.bits, -1, -2, -7, info.min, info.max]
        y = u = np.array([n % 2**64 for n in edges], np.uint64)
    else:
        ties = ties.astype(float)
        ties[0, 2], ties[0, 6], ties[1, 1], ties[1, 4], ties[1, 5], ties[2, 3] = nan, nan, 0.0, -0.0, inf, -inf
        special_values = [0.0, -0.0, 1, -1, 0.5, -2.5, inf, -inf, nan]
        if name in FLOAT:
            info = ml_dtypes.finfo(T)
            y = np.array(special_values + [2, 3, -3, 0.3, -0.7, 11.25])
            u = np.concatenate([y, [1.5, -0.5, 1e-3, -1e-4, 9, 80, -80, float(info.max), float(info.smallest_subnormal)]])
        else:
            y = np.array([1, -1j, 0.5 + 2j, -1.5 + 0.25j, -0.3 - 0.7j, 2 - 1j])
            u = np.array([complex(re, im) for re in special_values for im in special_values])
            ties = ties + 1j * rng.integers(0, 2, ties.shape)
            ties[0, 2] = ties[0, 6] = complex(nan, 0)
    operands = dict(u=u, x=y[:, None], y=y, a=plain(3, 4, 5), b=plain(4, 5), v=plain(5), d=ties, many=plain(40))
    return {key: value.astype(T) for key, value in operands.items()}


def scatter(x, index, updates, add=False):
    x = x.copy()
    if add:
        np.add.at(x, index, updates)
    else:
        x[index] = updates
    return x


def encode(array):
    """Returns an array's shape, and its elements as integers or floats of 64 bits."""
    array = np.asarray(array)
    kind = {"b": "i", "i": "i", "u": "i", "c": "c"}.get(array.dtype.kind, "f")
    data = array.astype({"i": "<u8", "f": "<f8", "c": "<c16"}[kind]).tobytes()
    return dict(Shape=array.shape, Kind=kind, Data=base64.b64encode(data).decode())


def main():
    warnings.simplefilter("ignore")
    here = pathlib.Path(__file__).parent
    groups = re.findall(r"^func \w+\[T expr\.(\w+)\](.*?)^}", (here / "../cases_test.go").read_text(), re.S | re.M)
    vectors = {}
    for name in CONSTRAINTS["Comparable"]:
        T, operands = np.dtype(name), inputs(name)
        if T.itemsize == 2 and name in FLOAT:
            operands = {key: value.astype(np.float32) for key, value in operands.items()}
        scope = dict(vars(np), **operands, T=T, special=special, scatter=scatter, i=np.array([[3, 0, -1], [1, 1, -4]]))
        formulas = [f for constraint, body in groups if name in CONSTRAINTS[constraint] for f in re.findall("`(.*?)`", body)]
        vectors[name] = {f: encode(eval(f, scope)) for f in list(operands) + formulas}
    (here / "numpy.json.gz").write_bytes(gzip.compress(json.dumps(vectors, sort_keys=True).encode(), mtime=0))


main()
