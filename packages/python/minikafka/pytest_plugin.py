"""The fixtures `minikafka` and `minikafka_session`. Each process has its own broker, so xdist's workers do too."""

import time
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from minikafka._cluster import Cluster, start
from minikafka._http import MinikafkaError

_Options = dict[str, Any]  # The keywords of start.
_IN_USE = pytest.StashKey[tuple[Cluster, float]]()  # A test's cluster, and when the test got it.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("minikafka_brokers", "How many brokers to start.")
    parser.addini("minikafka_topics", "Topics, each as NAME[:PARTITIONS[:RF[:KEY=VALUE...]]].", type="args")
    parser.addini("minikafka_settings", "Keys of server.properties, one KEY=VALUE on each line.", type="linelist")
    parser.addini("minikafka_fixtures", "A folder of TOPIC.jsonl files, which every test begins with.")
    parser.addini("minikafka_snapshot", "An archive, which every test begins with.")
    parser.addini("minikafka_args", "Further flags of minikafka serve.", type="args")
    parser.addini("minikafka_reset", "What to reset between tests: all, records or nothing.", default="all")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "minikafka(reset=…, **options): the options of minikafka.start, for one test.")


class _Clusters:
    """The cluster of the ini file, and the one that the latest marker with other options has asked for."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self.defaults: _Options = {
            "brokers": int(config.getini("minikafka_brokers") or 0) or None,
            "settings": {
                key.strip(): value.strip()
                for key, _, value in (line.partition("=") for line in config.getini("minikafka_settings"))
            },
            **{name: config.getini("minikafka_" + name) for name in ("topics", "fixtures", "snapshot", "args")},
        }
        self._running: dict[bool, tuple[_Options, Cluster]] = {}  # By whether the options are the defaults.
        self.used: set[Cluster] = set()

    def get(self, options: _Options) -> Cluster:
        is_default = options == self.defaults
        if is_default in self._running and self._running[is_default][0] != options:
            self._running.pop(is_default)[1].close()
        if is_default not in self._running:
            paths: _Options = {name: self._root / options[name] for name in ("fixtures", "snapshot") if options[name]}
            try:
                self._running[is_default] = options, start(**options | paths)
            except MinikafkaError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
        return self._running[is_default][1]

    def close(self) -> None:
        for _, cluster in self._running.values():
            cluster.close()


@pytest.fixture(scope="session")
def _minikafka_clusters(pytestconfig: pytest.Config) -> Iterator[_Clusters]:
    clusters = _Clusters(pytestconfig)
    yield clusters
    clusters.close()


@pytest.fixture(scope="session")
def minikafka_session(_minikafka_clusters: _Clusters) -> Cluster:
    """The cluster of the ini file, for fixtures that outlive a test. Those want minikafka_reset = records."""
    return _minikafka_clusters.get(_minikafka_clusters.defaults)


@pytest.fixture
def minikafka(request: pytest.FixtureRequest, _minikafka_clusters: _Clusters) -> Cluster:
    """A cluster as it started."""
    began = time.monotonic()
    options = _minikafka_clusters.defaults | {"reset": request.config.getini("minikafka_reset")}
    for marker in reversed(list(request.node.iter_markers("minikafka"))):  # The nearest comes last, and wins.
        options |= marker.kwargs | {"settings": {**options["settings"], **marker.kwargs.get("settings", {})}}
    reset = options.pop("reset")
    if reset not in ("all", "records", "nothing"):
        pytest.fail(f"minikafka's reset is all, records or nothing, not {reset!r}", pytrace=False)
    cluster = _minikafka_clusters.get(options)
    if cluster in _minikafka_clusters.used and reset != "nothing":
        cluster.reset(keep_topics=reset == "records", mend=True)
        began = time.monotonic()
    _minikafka_clusters.used.add(cluster)
    request.node.stash[_IN_USE] = cluster, began
    return cluster


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and _IN_USE in item.stash:
        cluster, began = item.stash[_IN_USE]
        if troubles := cluster.troubles(since=time.monotonic() - began):
            report.sections.append(("minikafka", troubles))
    return report
