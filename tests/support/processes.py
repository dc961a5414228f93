import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]
# A shell's background jobs start with SIGINT ignored. Setting it in a `preexec_fn` would take a
# fork, which gRPC's threads in this process abort now and then.
INTERRUPTIBLE_COMMAND = [
    sys.executable,
    "-c",
    "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "runpy.run_module('a2a_wire', run_name='__main__')",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(*command, port=None, **options):
    """Run a server that takes its port as its last argument, on loopback."""
    port = port or free_port()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([*command, str(port)], stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 60
            while not _is_open(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command} did not start:\n{log.read().decode()}")
                time.sleep(0.03)
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}", process=process)
        finally:
            process.kill()
            process.wait()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def python(code, **options):
    return run(sys.executable, "-c", code, **options)
