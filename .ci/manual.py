"""Runs the spec and the Python of the manual's page, and compares what they give with the program's own output."""

import csv
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np


def main(program: str, page: str) -> None:
    text = Path(page).read_text()
    spec = re.findall(r"```yaml\n(.*?)```", text, re.S)[0]
    Path("small.yaml").write_text(spec + "  measured: {kind: observe, from: corpus}\n")
    subprocess.run([program, "run", "small.yaml"], check=True, capture_output=True)
    names: dict[str, Any] = {}
    for lines in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(lines, names)

    spins, fields, places = names["spins"], names["fields"], names["places"]
    with open("results/small/measured/table.csv") as table:
        energy = next(float(row["value"]) for row in csv.DictReader(table) if row["observable"] == "energy")
    np.testing.assert_allclose(-sum((spins * np.roll(spins, 1, axis)).mean() for axis in (1, 2)), energy, atol=1e-9)
    assert fields.shape == (3000, 2, 10, 12), fields.shape
    np.testing.assert_allclose(names["values"], fields[:, :, 0, 0], atol=1e-4)
    np.testing.assert_array_equal(places["O2"].to_numpy(), fields[:100, 1, ::2, ::2].ravel())
    np.testing.assert_array_equal(places["y"].to_numpy()[:30], np.repeat(np.arange(0, 10, 2), 6))
    print("the manual's Python agrees with the program")


if __name__ == "__main__":
    main(*sys.argv[1:])
