"""The broker's process."""

import os
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from minikafka._http import MinikafkaError

# The broker gets only these variables, so that the application's KAFKA_* and proxy settings cannot change it.
_INHERITED = ("TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "USERPROFILE", "MINIKAFKA_RUN")
_LOG_LINES = 200


def binary() -> str:
    """The path of the minikafka program inside this package."""
    return str(Path(__file__).parent / "bin" / ("minikafka.exe" if sys.platform == "win32" else "minikafka"))


class Process:
    """A broker that serves. It ends, and removes its folder, when this interpreter does, however that happens."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        fixed = ["--ephemeral", "--port=0", "--http=127.0.0.1:0", "--log-level=warn", "--schema-registry"]
        fixed += ["--exit-with-parent", "--exit-with-stdin"]  # A fork of this process may keep the pipe open.
        self._log: deque[str] = deque(maxlen=_LOG_LINES)
        self._process = subprocess.Popen(
            [binary(), "serve", *fixed, *arguments],
            env={**inherited, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # A kill of the runner's process group must leave it alive to clean up.
        )
        assert self._process.stdout and self._process.stderr
        self._reader = threading.Thread(target=self._log.extend, args=[self._process.stderr], daemon=True)
        self._reader.start()
        line = self._process.stdout.readline()
        if not line.startswith("ready "):
            self.close()
            raise MinikafkaError("the broker could not start:\n" + self.log())
        self.ready = dict(re.findall(r" (\w+)=(.*?)(?= \w+=|$)", line.rstrip()))  # A path may hold spaces.

    def log(self) -> str:
        """The broker's latest warnings and errors."""
        return "".join(self._log.copy())

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout and self._process.stderr
        if sys.platform == "win32":  # There, terminate would leave it no time to clean up.
            self._process.stdin.close()
        else:
            self._process.terminate()
        self._process.wait()
        self._process.stdin.close()
        self._reader.join()
        self._process.stdout.close()
        self._process.stderr.close()
