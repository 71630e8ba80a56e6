"""The modules and files that PyInstaller cannot find by following imports. It reads this module's globals."""

import hashlib
from importlib.metadata import entry_points
from pathlib import Path

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from dweomer.checker.disk import ENTRY_POINTS, Disk
from dweomer.driver.cache import source_files
from dweomer.support.bundled import bundled_folders
from dweomer.support.system import FROZEN_VERSION, PACKAGE

# The public names are imported on first use. These modules lead to all the others that a game can reach.
hiddenimports = collect_submodules("dweomer.api")
# Only `Odds.plot` needs it, and it is far larger than most games. A game that imports it itself still gets it.
excludedimports = ["matplotlib"]

datas = collect_data_files("dweomer", includes=["**/*.lark", "checker/*.dw"])
datas += [(str(folder), f"dweomer/_bundled/{folder.name}") for folder in bundled_folders()]

# Rulesets that other packages offer, with the metadata through which `use` finds them.
for entry in entry_points(group=ENTRY_POINTS):
    if entry.dist and (folder := Disk().installed(entry.name)):
        datas += copy_metadata(entry.dist.name)
        place = Path(*entry.module.split("."))
        scripts = folder.rglob("*.[dD][wW]")
        datas += [(str(script), str(place / script.parent.relative_to(folder))) for script in scripts]

# A frozen game has no source files by which its cache could tell this Dweomer from another, so it gets their digest.
digest = hashlib.sha256()
for path, _, _ in sorted(source_files(str(PACKAGE))):
    digest.update(Path(path).read_bytes())
version = Path(str(CONF["workpath"]), FROZEN_VERSION)
version.write_text(digest.hexdigest(), encoding="ascii")
datas.append((str(version), "dweomer"))
