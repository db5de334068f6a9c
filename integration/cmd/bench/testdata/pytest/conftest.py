import os
import uuid

import pytest


@pytest.fixture
def bootstrap(request):
    """A broker that the benchmark has started, or else the package's own."""
    return os.environ.get("BOOTSTRAP") or request.getfixturevalue("minikafka").bootstrap


@pytest.fixture
def name():
    """For a topic and a group. Nothing resets Kafka between tests, so each has names of its own."""
    return uuid.uuid4().hex
