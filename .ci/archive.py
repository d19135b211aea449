"""Reads an archive of awkward.yaml with the bagit and rocrate libraries. Usage: archive.py DIRECTORY ZIP"""

import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

import bagit
from rocrate.model.metadata import SUPPORTED_VERSIONS
from rocrate.rocrate import ROCrate

# rocrate 0.15 lists versions up to 1.2, and refuses any other before it reads the entities.
SUPPORTED_VERSIONS.add("1.3")


def check(bag: Path) -> None:
    bagit.Bag(str(bag)).validate()
    crate = ROCrate(bag / "data")
    assert crate.version == "1.3"
    root = crate.root_dataset
    assert [author["name"] for author in root["author"]] == ["Author 1", "<b>The group</b>"]
    assert root["author"][0].id == "https://orcid.org/0000-0000-0000-0001"
    assert root["license"].id == "https://spdx.org/licenses/CC-BY-4.0"
    assert root["citation"].id == "https://doi.org/10.5555/12345678"
    parts = [bag / "data" / unquote(part.id) for part in crate.data_entities]
    assert any(part.name == "report.html" for part in parts)
    assert [part for part in parts if not part.exists()] == []


if __name__ == "__main__":
    check(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as unpacked, ZipFile(sys.argv[2]) as packed:
        packed.extractall(unpacked)
        (top,) = Path(unpacked).iterdir()
        check(top)
    print("bagit validates the archive, and rocrate loads it")
