import asyncio
import os
import select
import signal
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import pytest
from minikafka import MinikafkaError, Record, WaitTimeout, start

pytest_plugins = ["pytester"]


def test_records_come_back_as_they_went_in_and_in_pages(minikafka):
    minikafka.create_topic("orders", partitions=2, configs={"retention.ms": -1})
    at = datetime(2026, 1, 31, tzinfo=timezone.utc)
    minikafka.produce("orders", b"\xff\x00", key="", headers={"a": "1&2", "b": None}, partition=1, timestamp=at)
    minikafka.produce_all("orders", [Record(None, key=b"\xfe", partition=0)] * 10_001)
    headers = [("a", b"1&2"), ("b", None)]
    want = Record(b"\xff\x00", key=b"", headers=headers, partition=1, offset=0, timestamp_ms=1769817600000)
    assert minikafka.consume("orders", headers={"a": "1&2"}) == [want]
    assert len(minikafka.consume("orders", key=b"\xfe")) == 10_001
    assert len(minikafka.consume("orders", count=10_001, timeout=30)) == 10_001
    with pytest.raises(WaitTimeout, match="1 of 2"):
        minikafka.consume("orders", partition=1, count=2, timeout=0.001)
    large = [bytes([i]) * 1_000_000 for i in range(20)]  # More than one piece of a write, and many pages.
    assert minikafka.produce_all("large", map(Record, large))[0].count == 20
    assert [record.value for record in minikafka.consume("large")] == large
    minikafka.produce_all("tagged", [Record(b"x", headers={"id": "7"})])
    assert minikafka.consume("tagged")[0].headers == [("id", b"7")]
    with pytest.raises(MinikafkaError, match="partition 4294967296"):
        minikafka.produce("large", "x", partition=1 << 32)


@pytest.mark.minikafka(brokers=2, topics="users:1:2:cleanup.policy=compact", args=["--trace"])
def test_every_verb_answers(minikafka, tmp_path):
    k, group = minikafka, "a/../b c"
    k.produce("users", "x", key="k")
    k.wait_records("users", 1)
    assert k.alter_topic("users", configs={"segment.ms": 5000}).configs["segment.ms"] == "5000"
    assert k.roll("users")[0].action == "rolled" and k.compact("users") is not None
    assert k.reset_group(group, "latest", topics="users").partitions[0].committed_at.year >= 2026
    k.wait_caught_up(group)
    k.wait_members(group, 0)
    assert [g.id for g in k.groups()] == [k.describe_group(group).id] == [k.explain_group(group).group] == [group]
    for verb in k.evict, k.rebalance:
        with pytest.raises(MinikafkaError, match="has no members"):
            verb(group)
    k.save_snapshot(tmp_path / "state.tar")
    k.delete_group(group)
    k.delete_topic("users")
    k.load_snapshot(tmp_path / "state.tar")
    assert k.describe_topic("users").states[0].end_offset == 1
    assert k.add_fault("Produce", delay=timedelta(seconds=2)) == k.faults()[0] and k.faults()[0].delay == "2s"
    k.clear_faults()
    assert k.node(2).kill().broker == "stopped" and k.disk().silent_nodes == [2]
    assert k.config("users").nodes[0].values[0].setting.from_ and k.config().nodes
    assert k.explain("users", with_={"retention.ms": 1}).effect.with_ == {"retention.ms": "1"}
    k.reset(keep_topics=True, mend=True, except_="users")
    k.advance(60)
    assert (k.status().skipped, k.faults(), k.clients(), k.trace(errors=True)) == ("1m", [], [], [])
    with pytest.raises(MinikafkaError, match="no topic") as refusal:
        k.roll("..")
    assert refusal.value.status == 404 and len(k.topics()) == 2


def test_nodes_break_and_mend():
    with start(brokers=2) as k:
        node = k.node(2)
        steps = [node.pause, node.resume, node.isolate, node.heal, node.lag, node.heal, node.stop, node.start]
        assert [step().broker for step in steps[:4]] == ["paused", "running", "isolated", "running"]
        assert [step().broker for step in steps[4:]] == ["lagging", "running", "stopped", "running"]
        address = k.bootstrap.split(",")[1].replace("127.0.0.1", "localhost")
        assert node.advertise(address).address == address


def test_chaos_and_the_audit_answer():
    with start(args=["--audit"]) as k:
        assert k.start_chaos(7, kinds="delay", intensity="low").kinds == ["delay"]
        assert (k.chaos().seed, k.chaos().intensity, k.stop_chaos().running) == (7, "low", False)
        k.clear_audit()
        assert k.audit(final=True, waive="duplicate-write").findings == [] and k.troubles(since=60) == ""


def test_tests_are_kept_apart_and_a_failure_says_why(pytester, monkeypatch):
    monkeypatch.setenv("KAFKA_COMPRESSION_TYPE", "not a codec")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    pytester.makeini("[pytest]\nminikafka_topics = orders\nminikafka_settings =\n num.partitions = 2")
    pytester.makepyfile("""
        import pytest
        def test_first(minikafka):
            minikafka.produce("orders", "x", partition=1)
        def test_second(minikafka):
            assert minikafka.consume("orders") == []
            minikafka.produce("orders", "x")
            minikafka.reset_group("billing", "earliest", topics="orders")
            assert False
        @pytest.mark.minikafka(settings={"num.partitions": "many"})
        def test_third(minikafka):
            pass
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*could not start*", "*num.partitions*", '*group "billing": no-members: *'])


def test_a_killed_runner_leaves_no_process_and_no_folder(tmp_path):
    script = "import minikafka, sys; k = minikafka.start(); print(k._process._process.pid, flush=True); input()"
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, start_new_session=True, **pipes) as runner:
        broker = os.pidfd_open(int(runner.stdout.readline()))
        assert list(tmp_path.iterdir())
        os.killpg(runner.pid, signal.SIGKILL)
    assert select.select([broker], [], [], 60)[0]
    assert list(tmp_path.iterdir()) == []


def test_users_and_tls_leave_the_verbs_working():
    with start(users={"alice": "secret"}, tls=True, topics=["orders"]) as k:
        assert os.path.exists(k.ca_file) and k.produce("orders", "x").count == 1
    assert not os.path.exists(k.ca_file)


def test_an_older_kafka_version_can_be_chosen():
    with start(kafka_version="3.6") as k:
        assert k.status().kafka_version == "3.6"


def test_the_command_runs():
    said = subprocess.run(["minikafka", "run", "--", "minikafka", "topic", "list"], capture_output=True, text=True)
    assert "no topics yet" in said.stdout


def test_schemas_encode_and_decode_records():
    with start(topics=["orders"]) as k:
        assert k.registry_url.startswith("http://127.0.0.1:") and k.register_schema("a/b", '"long"').id == 1
        assert not k.check_schema("a/b", '"int"').compatible
        k.produce("orders", "7", subject="a/b")
        assert [k.consume("orders", decode=decode)[0].value for decode in (False, True)] == [b"\0\0\0\0\1\x0e", b"7"]
        assert k.schema("a/b").text == '"long"' and k.delete_schema("a/b", permanent=True) == [1]
        assert "no schema 1" in k.consume("orders", decode=True)[0].decode_error
        k.register_schema("c", '"int"')
        k.reset(schemas=True)
        assert k.subjects() == []


def test_documents_are_sent_as_json_or_by_the_schema_to_topics_that_are_made_for_them(minikafka):
    @dataclass
    class Order:
        at: datetime

    assert minikafka.produce("orders", Order(datetime(2026, 1, 31)), key={"id": "é"}).made_topic
    assert [(r.key, r.value) for r in minikafka.consume("orders")] == [
        ('{"id":"é"}'.encode(), b'{"at":"2026-01-31T00:00:00"}')
    ]
    minikafka.register_schema("sizes-value", '{"type": "array", "items": "long"}')
    minikafka.produce("sizes", [7])
    assert minikafka.consume("sizes")[0].value.endswith(b"\2\x0e\0")
    minikafka.expect_empty("orders.DLT")
    for topic, why in ("orders", "not empty"), ("ordres", "orders"):
        with pytest.raises(MinikafkaError, match=why):
            minikafka.expect_empty(topic)


def test_an_async_wait_leaves_the_event_loop_running(minikafka):
    async def scenario():
        minikafka.create_topic("orders")
        with pytest.raises(WaitTimeout, match="blocked the event loop"):
            minikafka.wait_records("orders", 1, timeout=0.001)
        asyncio.get_running_loop().call_later(0.01, minikafka.produce, "orders", "x")
        assert len(await minikafka.aio.consume("orders", count=1, timeout=30)) == 1
        await minikafka.aio.wait_idle()

    asyncio.run(scenario())


def test_a_number_is_an_option_under_tool_pytest(pytester):
    pytester.makepyprojecttoml('[tool.pytest]\nminikafka_brokers = 3\nminikafka_topics = ["a:1:3"]')
    pytester.makepyfile("def test_it(minikafka): assert len(minikafka.bootstrap.split(',')) == 3")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_test_ends_once_and_not_with_its_first_subtest(pytester):
    pytester.makepyfile("""
        import pytest
        def test_asks_late(minikafka_session, request):
            request.getfixturevalue("minikafka").produce("left", "tea")
        def test_is_isolated(minikafka):
            minikafka.expect_empty("left")
        @pytest.mark.minikafka(chaos=7)
        def test_stays_shaken(minikafka, subtests):
            with subtests.test("first"):
                pass
            assert minikafka.chaos().running
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=3)


WRITES_TWICE = """
    from confluent_kafka import Producer
    def test_sends(minikafka):
        producer = Producer({"bootstrap.servers": minikafka.bootstrap, "retry.backoff.ms": 1})
        for i in range(5):
            producer.produce("orders", str(i))
            assert producer.flush(30) == 0
    def test_is_innocent(minikafka):
        pass
"""


@pytest.mark.parametrize(
    "command",
    [
        "pytest --minikafka-chaos-faults lost-reply:Produce:2 --minikafka-audit",
        "minikafka run --chaos-faults lost-reply:Produce:2 --audit -- pytest",
        "minikafka run --chaos 7 --chaos-kinds lost-reply --audit -- pytest -n 2",
    ],
)
def test_a_finding_fails_its_test_and_says_how_to_replay_it(pytester, command):
    pytester.makeini("[pytest]\nminikafka_topics = orders")
    pytester.makepyfile(test_app=WRITES_TWICE)
    result = pytester.run(*command.split())
    result.assert_outcomes(passed=1, failed=1)
    replay = "replay: minikafka run --chaos* --audit -- pytest test_app.py::test_sends"
    result.stdout.fnmatch_lines(["finding: duplicate-write: *", replay])
