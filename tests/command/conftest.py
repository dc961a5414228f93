import io
import sys
from types import SimpleNamespace

import pytest

from a2a_wire._cli import main


@pytest.fixture
def cli(capsysbinary, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*args, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        try:
            status = main(list(map(str, args)))
        except SystemExit as exit:
            status = exit.code
        out, err = capsysbinary.readouterr()
        return SimpleNamespace(
            status=status, raw=out, out=out.decode(errors="replace"), err=err.decode()
        )

    return run
