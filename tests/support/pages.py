"""The samples in the manual's pages, and how to run them.

A page's Python blocks run in order as one program, and so do its `sh` blocks. Addresses of the form
`http://127.0.0.1:PORT` are pointed at live servers; port 8000 is the example agent unless the page
serves something else there. Comments, which readers do not see, say the rest:

    <!-- serve: 8001 -->                    The Python block below is a program of its own, and
                                            uvicorn serves its `app`.
    <!-- serve: 8002 after 8001 -->         Likewise, but the block is added to that port's program.
    <!-- test: after 8002 -->               The block is added to that program, and pytest runs it.
    <!-- serve: 8002 examples/x.py ARG -->  This script serves; its last argument will be the port.
    <!-- file: x.proto -->                  The proto block below is saved under this name, and
                                            its classes are generated into the package `gen`.
    <!-- needs services -->                 `make test-recipes` runs the page, and `make test`
                                            does not.
    <!-- needs nginx -->                    Only `make test-deployment` runs the page.

Servers start in the order of the page, so each may use the address of an earlier one. In an `sh`
block, a comment that begins with `prints:` gives a line that the commands must print.
"""

import os
import re
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.processes import ROOT, free_port, run, serving

SHELL = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
_SERVE = re.compile(
    r"^<!-- (?:serve: (?P<port>\d+)|test:)"
    r"(?:(?: after (?P<after>\d+))? -->\s*^```python\n(?P<code>.*?)^```| (?P<command>[^\n]*?) -->)",
    re.M | re.S,
)
_PROTO = re.compile(r"^<!-- file: (\S+) -->\s*^```proto\n(.*?)^```", re.M | re.S)


@dataclass
class Page:
    root: Path  # of the checkout, or of an earlier release
    name: str

    @property
    def path(self):
        return self.root / self.name

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def needs(self):
        return "".join(re.findall(r"<!-- needs (\w+) -->", self.text))

    def samples(self, language):
        """The blocks in one language, less those that are served."""
        return re.findall(rf"^```{language}\n(.*?)^```", _SERVE.sub("", self.text), re.M | re.S)

    def programs(self):
        """Each Python program on the page, by a name that a module could have."""
        served = {}
        for block in _SERVE.finditer(self.text):
            if block["code"]:
                earlier = served[f"served_{block['after']}"] if block["after"] else ""
                name = f"served_{block['port']}" if block["port"] else "tested"
                served[name] = earlier + block["code"]
        main = "\n".join(self.samples("python"))
        return {**served, "sample": main} if main else served

    def generate_protos(self, folder):
        for name, text in _PROTO.findall(self.text):
            (folder / name).write_text(text, "utf-8")
            run("a2a-wire", "generate", name, "--out", "gen", cwd=folder, env=SHELL)
            (folder / "gen/__init__.py").touch()

    def run(self, language, example_agent, folder):
        self.generate_protos(folder)
        urls, programs = {"8000": example_agent}, self.programs()

        def live(code):
            return re.sub(r"http://127\.0\.0\.1:(\d+)", lambda m: urls.get(m[1], m[0]), code)

        with ExitStack() as servers:
            for server in filter(lambda block: block["port"], _SERVE.finditer(self.text)):
                port = free_port()
                own = {server["port"]: f"http://127.0.0.1:{port}"}
                if server["code"]:
                    urls |= own  # a card may name its own address
                    module = f"served_{server['port']}"
                    (folder / f"{module}.py").write_text(live(programs[module]), "utf-8")
                    command = ["-m", "uvicorn", f"{module}:app", "--port"]
                else:
                    script, *arguments = live(server["command"]).split()
                    command = [self.root / script, *arguments]
                servers.enter_context(serving(sys.executable, *command, port=port, cwd=folder))
                urls |= own
            code = live("\n".join(self.samples(language)))
            if language == "sh":
                printed = run("sh", "-e", "-c", code, cwd=folder, env=SHELL).splitlines()
                assert not Counter(re.findall("# prints: (.*)", code)) - Counter(printed), printed
            elif "tested" in programs:
                (folder / "tested.py").write_text(live(programs["tested"]), "utf-8")
                run(sys.executable, "-m", "pytest", "tested.py", cwd=folder, env=SHELL)
            else:
                # A file, because a sample's worker processes import it again.
                (folder / "sample.py").write_text(code, "utf-8")
                run(sys.executable, "sample.py", cwd=folder, env=SHELL)


def pages_in(folder):
    paths = [folder / "README.md", *sorted((folder / "docs").rglob("*.md"))]
    return [Page(folder, path.relative_to(folder).as_posix()) for path in paths]


def each_language_of(pages):
    """Parametrize a test by `page` and `language`, for all that there is to run."""
    cases = [
        pytest.param(page, language, id=f"{page.name}-{language}")
        for page in pages
        for language in ("python", "sh")
        if (page.programs() if language == "python" else page.samples(language))
    ]
    return pytest.mark.parametrize(("page", "language"), cases)


PAGES = pages_in(ROOT)
