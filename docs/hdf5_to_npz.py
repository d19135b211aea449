"""Converts an HDF5 file to .npz for blockspin's import. It needs h5py and NumPy.

    python3 hdf5_to_npz.py SOURCE.h5 TARGET.npz [GROUP]

Every numeric or text dataset and attribute in GROUP, by default the root, becomes an array. Its name is its path
within GROUP with _ for /, or only the last part of that path if no other has the same.
"""

import sys
from collections import Counter

import h5py
import numpy as np


def collect_arrays(group: h5py.Group) -> dict[str, np.ndarray]:
    values = dict(group.attrs)

    def visit_item(path: str, item: h5py.Group | h5py.Dataset) -> None:
        values.update({f"{path}/{name}": value for name, value in item.attrs.items()})
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            is_text = h5py.check_string_dtype(item.dtype) is not None
            values[path] = np.asarray(item.asstr()[()], dtype=str) if is_text else item[()]

    group.visititems(visit_item)
    name_counts = Counter(path.rpartition("/")[2] for path in values)
    arrays = {}
    for path, value in values.items():
        name, array = path.rpartition("/")[2], np.asarray(value)
        if array.dtype.kind in "biufSU":
            arrays[name if name_counts[name] == 1 else path.replace("/", "_")] = array
        else:
            print(f"skipped {path}, of type {array.dtype}", file=sys.stderr)
    return arrays


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    with h5py.File(sys.argv[1], "r") as source:
        np.savez(sys.argv[2], **collect_arrays(source[sys.argv[3] if len(sys.argv) == 4 else "/"]))


if __name__ == "__main__":
    main()
