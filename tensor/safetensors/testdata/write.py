"""Writes the files in this folder with Python's safetensors and ml_dtypes. Run it from here."""

import json
import os

import ml_dtypes  # It gives NumPy the short floats.
import numpy as np
from safetensors.numpy import save_file

TYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float8_e4m3fn float8_e5m2 float16 bfloat16 float32 float64 complex64"""


def sample(name):
    """The same as sample in the tests."""
    i = np.arange(6).reshape(2, 3)
    return (i % 3 == 0 if name == "bool" else i * (2 - 1j) if "complex" in name else i * 2).astype(name)


tensors = {name: sample(name) for name in TYPES.split()}
tensors |= {"scalar": np.array(2.5, np.float32), "empty": np.zeros((2, 0), np.float32)}
save_file(tensors, "types.safetensors", metadata={"größe": "a \"b\""})

os.makedirs("sharded", exist_ok=True)
shards = {
    "model-00001-of-00002.safetensors": {"embed.weight": sample("bfloat16"), "layers.0.bias": sample("float32")},
    "model-00002-of-00002.safetensors": {"head.weight": sample("float32")},
}
for name, shard in shards.items():
    save_file(shard, f"sharded/{name}", metadata={"format": "pt"})
with open("sharded/model.safetensors.index.json", "w") as file:
    size = sum(t.nbytes for shard in shards.values() for t in shard.values())
    weight_map = {name: path for path, shard in shards.items() for name in shard}
    print(json.dumps({"metadata": {"total_size": size}, "weight_map": weight_map}, indent=2, sort_keys=True), file=file)
