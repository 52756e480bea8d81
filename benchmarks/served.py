"""Real `askless` commands, and a server on loopback, in processes of their own, for benchmarks and tests."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil


def askless(*arguments: object, **options) -> None:
    """Run one command to its end, as a process."""
    subprocess.run([sys.executable, "-m", "askless", *map(str, arguments)], check=True, capture_output=True, **options)


class Served:
    """`Served("review", folder)` returns once the link is printed. Connections wait until it is ready to answer."""

    def __init__(self, *arguments: object, port: int = 0, **environment: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._log = Path(self._scratch.name, "log")
        command = [sys.executable, "-m", "askless", *map(str, arguments), "--port", str(port)]
        command += [] if "BROWSER" in environment else ["--no-browser"]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, encoding="utf-8", env=os.environ | environment
            )
        self.printed = ""
        for line in self.process.stdout:
            self.printed += line
            if found := re.search(r"(https?://\S+:(\d+))/#token=(\S+)", line):
                self.link, self.url, self.port, self.token = found[0], found[1], int(found[2]), found[3]
                return
        raise RuntimeError(f"The server did not start: {self.log}")

    @property
    def log(self) -> str:
        return self._log.read_text(encoding="utf-8")

    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(120)
        finally:
            self.process.kill()

    def __enter__(self) -> "Served":
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self.process.stdout.close()
        self._scratch.cleanup()
