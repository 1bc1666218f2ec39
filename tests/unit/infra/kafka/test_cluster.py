"""Topic creation against a fake admin client that applies the documented limits of managed Kafka services."""

import pytest

from funicular.infra.kafka import cluster
from funicular.schemas.errors import UserError
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.topics import Topic

POLICY_VIOLATION = 44
MSK_CONFIGS = {"cleanup.policy", "max.message.bytes", "retention.bytes", "retention.ms"}


class FakeAdminClient:
    def __init__(self, editable_configs):
        self.editable_configs, self.topic_configs = editable_configs, {}

    def list_topics(self):
        return list(self.topic_configs)

    def create_topics(self, requests, **_):
        return {"topics": [self.create_topic(name, request["configs"]) for name, request in requests.items()]}

    def create_topic(self, name, configs):
        if configs.keys() - self.editable_configs or int(configs["max.message.bytes"]) > 8 << 20:
            return {"name": name, "error_code": POLICY_VIOLATION, "error_message": "policy violation"}
        self.topic_configs[name] = configs
        return {"name": name, "error_code": 0}


def create_topics(monkeypatch, editable_configs):
    admin_client = FakeAdminClient(editable_configs)
    monkeypatch.setattr(cluster, "KafkaAdminClient", lambda **_: admin_client)
    cluster.Cluster("127.0.0.1:9092", KafkaSettings()).create_topics()
    return admin_client.topic_configs


@pytest.mark.parametrize("editable_configs", [MSK_CONFIGS, MSK_CONFIGS | {"segment.bytes"}], ids=["msk", "confluent"])
def test_topics_are_created_within_the_limits_of_managed_services(monkeypatch, editable_configs):
    topic_configs = create_topics(monkeypatch, editable_configs)
    assert topic_configs.keys() == set(Topic)
    assert all(configs.keys() == editable_configs for configs in topic_configs.values())


def test_retention_is_never_omitted_to_satisfy_a_policy(monkeypatch):
    with pytest.raises(UserError, match="policy violation"):
        create_topics(monkeypatch, MSK_CONFIGS - {"retention.ms"})


def test_rejection_without_a_message_names_the_error_code(monkeypatch):
    result = {"error_code": POLICY_VIOLATION, "error_message": None}
    monkeypatch.setattr(FakeAdminClient, "create_topic", lambda _, name, configs: result | {"name": name})
    with pytest.raises(UserError, match="PolicyViolationError"):
        create_topics(monkeypatch, MSK_CONFIGS)
