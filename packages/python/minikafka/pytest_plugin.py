"""The fixtures `minikafka` and `minikafka_session`. Each process has its own broker, so xdist's workers do too."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from minikafka._cluster import Cluster, start
from minikafka._http import MinikafkaError

_Options = dict[str, Any]  # The keywords of start.


def pytest_addoption(parser: pytest.Parser) -> None:
    # pytest 8.4 brought numbers, and pytest 9 refuses one for a text under [tool.pytest].
    number: Any = "int" if pytest.version_tuple[:2] >= (8, 4) else "string"
    parser.addini("minikafka_brokers", "How many brokers to start.", type=number, default=0)
    parser.addini("minikafka_topics", "Topics, each as NAME[:PARTITIONS[:RF[:KEY=VALUE...]]].", type="args")
    parser.addini("minikafka_settings", "Keys of server.properties, one KEY=VALUE on each line.", type="linelist")
    parser.addini("minikafka_kafka_version", "Offer only the APIs and features of this release, such as 3.6.")
    parser.addini("minikafka_fixtures", "A folder of TOPIC.jsonl files, which every test begins with.")
    parser.addini("minikafka_snapshot", "An archive, which every test begins with.")
    parser.addini("minikafka_args", "Further flags of minikafka serve.", type="args")
    parser.addini("minikafka_reset", "What to reset between tests: auto, all, records or nothing.", default="auto")
    parser.addini("minikafka_chaos", "Shake clients, by this seed.", type=number, default=None)
    parser.addini("minikafka_audit", "Fail a test in which the application makes a mistake.", type="bool")
    parser.addini("minikafka_waive", "Codes of the audit that do not count.", type="args")
    flags = parser.getgroup("minikafka")
    flags.addoption("--minikafka-chaos", metavar="SEED|random", help="Shake clients, by this seed.")
    flags.addoption("--minikafka-chaos-faults", metavar="KIND:API:NUMBER,...", help="Only these faults.")
    flags.addoption("--minikafka-audit", action="store_true", help="Fail a test on a finding of the audit.")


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
            "kafka_version": config.getini("minikafka_kafka_version"),
            "chaos": config.getoption("minikafka_chaos") or config.getini("minikafka_chaos"),
            "chaos_faults": config.getoption("minikafka_chaos_faults") or (),
            "audit": config.getoption("minikafka_audit") or config.getini("minikafka_audit"),
            "waive": config.getini("minikafka_waive"),
        }
        self._running: dict[bool, tuple[_Options, Cluster]] = {}  # By whether the options are the defaults.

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
    """The cluster of the ini file, for fixtures that outlive a test."""
    return _minikafka_clusters.get(_minikafka_clusters.defaults)


@dataclass
class _Test:
    cluster: Cluster
    id: int
    item: pytest.Item

    def end(self, *, failed: bool) -> str:
        """Returns the broker's report, which is empty if the test has passed."""
        try:
            verdict = self.cluster.end_test(self.id, failed=failed, command=["pytest", self.item.nodeid])
        except MinikafkaError as error:
            return f"{error}\n{self.cluster.log()}" if failed else ""  # The test may have closed the cluster.
        for note in verdict.notes if verdict.passed else ():
            self.item.warn(pytest.PytestWarning("minikafka: " + note))
        return verdict.report


_TEST = pytest.StashKey[_Test]()
_IN_BODY = pytest.StashKey[bool]()  # A report that comes while the test's body runs is a subtest's.


@pytest.fixture
def minikafka(request: pytest.FixtureRequest, _minikafka_clusters: _Clusters) -> Cluster:
    """A cluster without what earlier tests have left."""
    options = _minikafka_clusters.defaults | {"reset": request.config.getini("minikafka_reset")}
    for marker in reversed(list(request.node.iter_markers("minikafka"))):  # The nearest comes last, and wins.
        options |= marker.kwargs | {"settings": {**options["settings"], **marker.kwargs.get("settings", {})}}
    reset = options.pop("reset")
    begun = request.node.stash.get(_TEST, None)  # For minikafka_session, if the test asks for this only as it runs.
    if begun and (seen := begun.end(failed=False)):
        pytest.fail("the broker saw a mistake:\n" + seen, pytrace=False)
    cluster = _minikafka_clusters.get(options)
    try:
        test_id = cluster.begin_test(request.node.nodeid, reset=reset)
    except MinikafkaError as error:
        raise pytest.fail.Exception(f"minikafka: {error}", pytrace=False) from None
    request.node.stash[_TEST] = _Test(cluster, test_id, request.node)
    return cluster


@pytest.fixture(autouse=True)
def _minikafka_for_session_users(request: pytest.FixtureRequest) -> None:
    """A test that has the cluster only through a longer-lived fixture is judged too. Nothing is reset for it."""
    if "minikafka_session" in request.fixturenames and "minikafka" not in request.fixturenames:
        cluster = request.getfixturevalue("minikafka_session")
        test_id = cluster.begin_test(request.node.nodeid, reset="nothing")
        request.node.stash[_TEST] = _Test(cluster, test_id, request.node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    item.stash[_IN_BODY] = True
    try:
        return (yield)
    finally:
        del item.stash[_IN_BODY]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    goes_on = (report.when == "setup" and report.passed) or (_IN_BODY in item.stash and not report.failed)
    if _TEST not in item.stash or goes_on:
        return report
    seen = item.stash[_TEST].end(failed=report.failed)  # And again after the teardown, for what that has done.
    if seen and report.failed:
        report.sections.append(("minikafka", seen))
    elif seen:
        report.outcome = "failed"
        report.longrepr = "the broker saw a mistake:\n" + seen
    if report.when == "teardown":
        del item.stash[_TEST]  # A plugin may run the test again.
    return report
