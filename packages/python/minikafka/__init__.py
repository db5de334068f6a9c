"""A Kafka-compatible broker for tests. With pytest, ask for the fixture `minikafka`; elsewhere, call `start`."""

from minikafka import reports
from minikafka._cluster import Cluster, start
from minikafka._http import MinikafkaError, WaitTimeout
from minikafka._process import binary
from minikafka._records import Record

__all__ = ["Cluster", "MinikafkaError", "Record", "WaitTimeout", "binary", "reports", "start"]
