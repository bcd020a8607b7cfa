"""Writes the files in this folder with NumPy."""

import numpy as np

a = np.arange(24).reshape(2, 3, 4) - 7
b = np.arange(12).reshape(4, 3) % 5 + 1j * (np.arange(12).reshape(4, 3) % 2)
np.save("a.npy", a.astype("<f4"))
np.save("a-fortran-big.npy", np.asfortranarray(a.astype(">f4")))
np.save("a-half.npy", a.astype(">f2"))
np.save("a-int.npy", np.asfortranarray(a.astype(">i2")))
np.save("b.npy", np.asfortranarray(b.astype(">c8")))
with open("a-version-3.npy", "wb") as f:
    np.lib.format.write_array(f, a.astype("<f8"), version=(3, 0))
np.save("mask.npy", np.array([True, False, True]))

np.save("want-c8.npy", np.einsum("ijk,kl->lij", a, b).astype("<c8", order="C"))
np.save("want-c16.npy", np.einsum("ijk,kl->lij", a, b).astype("<c16", order="C"))
np.save("want-f2.npy", np.einsum("ijk->k", a).astype("<f2"))
np.save("want-f8.npy", np.einsum("ijk,j->", a, [1, 0, 1]).astype("<f8"))
