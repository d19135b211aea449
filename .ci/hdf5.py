"""Imports an HDF5 file with the spec in docs/import.md, and compares the energy with NumPy's."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np


def main() -> None:
    binary, docs_directory = sys.argv[1], Path(sys.argv[2])
    spins = np.random.default_rng(1).choice(np.array([-1, 1], np.int8), (2, 40, 6, 6))
    with h5py.File("samples.h5", "w") as file:
        file.attrs["program"] = "test"
        file["run/spins"] = spins
        file["run/temperatures"] = [2.0, 2.5]
        file["run/phase"] = ["ordered", "disordered"]
    shutil.copy(docs_directory / "hdf5_to_npz.py", ".")
    specs = re.findall(r"```yaml\n(.*?)```", (docs_directory / "import.md").read_text(), re.DOTALL)
    spec = next(spec for spec in specs if "hdf5_to_npz.py" in spec)
    Path("hdf5.yaml").write_text(spec.replace("python3", sys.executable))

    def read_table(stage: str, table: str) -> list[dict[str, object]]:
        command = [binary, "show", "hdf5.yaml", stage, "--table", table, "--format", "json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    subprocess.run([binary, "run", "hdf5.yaml"], check=True, capture_output=True)
    actual = next(row["value"] for row in read_table("observables", "table") if row["observable"] == "energy")
    expected = -(spins * (np.roll(spins, 1, 2) + np.roll(spins, 1, 3))).mean()
    np.testing.assert_allclose(actual, expected, atol=1e-12)
    labels = [(row["temperature"], row["phase"], row["snapshots"]) for row in read_table("corpus", "labels")]
    assert labels == [(2, "ordered", 40), (2.5, "disordered", 40)], labels
    print("an HDF5 file is imported through the converter")


if __name__ == "__main__":
    main()
