"""Writes the files in this folder with NumPy. Run it from here."""

import numpy as np
from numpy.lib import format

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"


def sample(name):
    """The same as sample in the tests."""
    i = np.arange(24).reshape(2, 3, 4)
    return (i % 3 == 0 if name == "bool" else i * (5 - 1j) if "complex" in name else i * 5).astype(name)


for name in TYPES.split():
    np.save(f"{name}.npy", sample(name))

# Each type again, big-endian and in Fortran order.
other = {name: np.asfortranarray(sample(name).astype(np.dtype(name).newbyteorder(">"))) for name in TYPES.split()}
np.savez_compressed("compressed.npz", **other)
np.savez("stored.npz", sample("int16"), **{"größe/a b": sample("float32"), "words": np.array(["a", "bc"])})

for major in 2, 3:
    with open(f"version{major}.npy", "wb") as file:
        format.write_array(file, sample("float32"), version=(major, 0))

np.save("scalar.npy", np.float32(2.5))
np.save("vector.npy", np.array([1, 2, 3], np.float32))
np.save("empty.npy", np.zeros((2, 0, 3), np.float32))
np.save("view.npy", np.ascontiguousarray(sample("float32")[:, 1:, ::2].transpose(2, 0, 1)))
np.save("records.npy", np.zeros(2, [("größe", "f4"), ("数", "i4")]))
np.save("objects.npy", np.array([{}, None]))
