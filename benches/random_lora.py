"""A LoRA with random weights on every matrix of a real model, and that model with it merged in."""

import json
import shutil

import numpy as np

RANK, ALPHA = 8, 16


def write(source, folder):
    """The adapter's folder, and the merged model's."""
    random, weights, halves = np.random.default_rng(0), _read_bf16(source / "model.safetensors"), {}
    for name in [name for name in weights if name.endswith("_proj.weight")]:
        rows, columns = weights[name].shape
        a, b = (random.normal(0, 0.07, shape).astype(np.float32) for shape in [(RANK, columns), (rows, RANK)])
        stem = f"base_model.model.{name.removesuffix('.weight')}"
        halves |= {f"{stem}.lora_A.weight": a, f"{stem}.lora_B.weight": b}
        weights[name] += ALPHA / RANK * b @ a

    adapter, merged = folder / "adapter", folder / "merged"
    adapter.mkdir()
    (adapter / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA", "r": RANK, "lora_alpha": ALPHA}))
    _write_f32(adapter / "adapter_model.safetensors", halves)
    shutil.copytree(source, merged, ignore=shutil.ignore_patterns("*.safetensors"))
    _write_f32(merged / "model.safetensors", weights)
    return adapter, merged


def _read_bf16(path):
    """NumPy lacks the type, which is the upper half of a float32."""
    with path.open("rb") as file:
        header, data = json.loads(file.read(int.from_bytes(file.read(8), "little"))), memoryview(file.read())
    header.pop("__metadata__", None)

    def tensor(dtype, shape, data_offsets):
        assert dtype == "BF16"
        return (np.frombuffer(data[slice(*data_offsets)], "<u2").astype("<u4") << 16).view("<f4").reshape(shape)

    return {name: tensor(**entry) for name, entry in header.items()}


def _write_f32(path, tensors):
    header, end = {}, 0
    for name, tensor in tensors.items():
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [end, end := end + tensor.nbytes]}
    head = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(head).to_bytes(8, "little") + head)
        file.writelines(tensor.tobytes() for tensor in tensors.values())
