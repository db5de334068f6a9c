"""The two tests differ only by what the plugin does between tests."""

import pytest

many = pytest.mark.parametrize("_", range(1000))


@many
def test_with(minikafka, _):
    pass


@many
def test_without(_):
    pass
