"""Clocks, and the processes that are measured."""

import importlib.util
import json
import os
import platform
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", "target")).resolve() / "release"
TFWARDEN = RELEASE / "tfwarden"
# A child starts with its parent's peak memory, so a small process in between does the starting.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{show(self.seconds)}, {self.megabytes:.0f} MB"


def show(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.02 else 0}f} ms"


def process(*command: object, runs: int = 7, exit_code: int = 0) -> Cost:
    """The median time and the highest peak memory of a whole process."""
    costs = []
    for _ in range(runs):
        output = subprocess.check_output([sys.executable, "-IS", "-c", LAUNCHER, *map(str, command)], text=True)
        seconds, kibibytes, code = output.split()
        if int(code) != exit_code:
            sys.exit(f"exit {code}: {command}")
        costs.append(Cost(float(seconds), int(kibibytes) * 1024 / 1e6))
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def median(work: Callable[[int], object], runs: int) -> float:
    times = []
    for run in range(runs):
        start = time.perf_counter()
        work(run)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


@contextmanager
def listening(port: int, *command: object, **env: str) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), env=os.environ | env, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            yield
        finally:
            server.terminate()


class Mcp:
    """`tfwarden serve --stdio`, with a client that adds next to nothing to the time."""

    def __init__(self, **env: str) -> None:
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([TFWARDEN, "serve", "--stdio"], stdin=pipe, stdout=pipe, env=os.environ | env)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        assert self.server.stdin and self.server.stdout
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        self.server.stdin.write(b"\n")
        self.server.stdin.flush()
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool: str, expected: str, **arguments: object) -> None:
        """A fast wrong answer would be no result, so the field `expected` must not be empty."""
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        if not result.get("structuredContent", {}).get(expected) or result["structuredContent"].get("unreadable"):
            sys.exit(f"{tool} gave {str(result)[:500]}")

    def close(self) -> float:
        """Stops the server, and returns its peak memory in MB."""
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        self.server.communicate()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def first_reply(event: bytes, **env: str) -> float:
    """The emulator starts the function on its first invocation."""
    sam = importlib.util.find_spec("samcli")
    assert sam and sam.origin
    architecture = "arm64" if platform.machine() == "aarch64" else "x86_64"
    emulator = Path(sam.origin).parent / "local/rapid" / f"aws-lambda-rie-{architecture}"
    port = free_port()
    addresses = ["--runtime-interface-emulator-address", f"127.0.0.1:{port}"]
    addresses += ["--runtime-api-address", f"127.0.0.1:{free_port()}"]
    with listening(port, emulator, *addresses, RELEASE / "state-mcp", **env):
        start = time.perf_counter()
        reply = urllib.request.urlopen(f"http://127.0.0.1:{port}/2015-03-31/functions/function/invocations", event)
        seconds = time.perf_counter() - start
        assert "inputSchema" in json.load(reply)["body"]
        return seconds
