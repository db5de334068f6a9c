"""A pytest fixture that starts one cluster for the session, and resets it before each test."""

import json
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass

import pytest


@dataclass
class Minikafka:
    bootstrap: str
    http: str

    def post(self, path: str, **body: object) -> None:
        """Runs a verb, which returns once clients can see its effect."""
        request = urllib.request.Request(
            self.http + path, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            without_proxy.open(request).close()
        except urllib.error.HTTPError as refusal:
            pytest.fail(json.load(refusal)["error"])


@pytest.fixture(scope="session")
def cluster() -> Iterator[Minikafka]:
    command = "minikafka --ephemeral --brokers 3 --port 0 --http 127.0.0.1:0 --log-level warn".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            ready = dict(word.split("=", 1) for word in process.stdout.readline().split()[1:])
            yield Minikafka(ready["bootstrap"], ready["http"])
        finally:
            process.terminate()


@pytest.fixture
def kafka(cluster: Minikafka) -> Minikafka:
    cluster.post("/v1/reset")
    return cluster
