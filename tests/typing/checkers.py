"""mypy and pyright on what users write: `usage.py`, and every Python sample in the manual.

`make test-types` runs this file.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.pages import PAGES, Page
from support.processes import ROOT, run


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for page in PAGES:
        page.generate_protos(folder)
        for name, code in page.programs().items():
            stem = re.sub(r"\W", "_", page.name.removesuffix(".md"))
            (folder / f"{stem}_{name}.py").write_text(code, "utf-8")
    # The deployment page's blocks are separate files, and one imports another.
    (folder / "docs_deploying_sample.py").unlink()
    blocks = Page(ROOT, "docs/deploying.md").samples("python")
    for name, code in zip(("agent", "deadline", "erase"), blocks, strict=True):
        (folder / f"{name}.py").write_text(code, "utf-8")
    shutil.copy(Path(__file__).with_name("usage.py"), folder)
    return folder


def test_mypy(programs):
    # A sample may leave out annotations, but its functions' bodies are checked all the same.
    (programs / "mypy.ini").write_text(
        f"""[mypy]
        mypy_path = {ROOT / "src"}:{ROOT / "generated"}
        cache_dir = {ROOT / ".mypy_cache/samples"}
        follow_imports = silent
        check_untyped_defs = True
        implicit_reexport = False
        strict_equality = True
        warn_unused_ignores = True
        """.replace("        ", "")
    )
    run(sys.executable, "-m", "mypy", ".", cwd=programs)


def test_pyright(programs):
    settings = {
        "extraPaths": [str(ROOT / "src"), str(ROOT / "generated")],
        "enableTypeIgnoreComments": False,
        "reportUnnecessaryTypeIgnoreComment": "error",
    }
    (programs / "pyrightconfig.json").write_text(json.dumps(settings))
    run(sys.executable, "-m", "pyright", "--pythonpath", sys.executable, cwd=programs)
