"""Signing in to Kafka, creating the topics, and reading a short one whole."""

import asyncio
import contextlib
import logging
import ssl
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from pydantic import ValidationError

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.messages import AboutGame, topics
from plyodds_common.messages.topics import M, Topic
from plyodds_common.settings import Settings

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 8 * 2**20

_CONNECT_SECONDS = 20
_DAY_MS = 24 * 3600 * 1000


def connection_of(settings: Settings) -> dict[str, Any]:
    """The arguments with which any of aiokafka's clients reaches the brokers."""
    context = None
    if settings.kafka_tls or settings.kafka_ca:
        try:
            context = ssl.create_default_context(cafile=settings.kafka_ca)
        except OSError as error:
            raise InputError(f"PLYODDS_KAFKA_CA={settings.kafka_ca}: {error.strerror}") from error
    return {
        "bootstrap_servers": settings.kafka.split(","),
        "security_protocol": "SASL_" * bool(settings.kafka_user)
        + ("SSL" if context else "PLAINTEXT"),
        "ssl_context": context,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password.get_secret_value(),
    }


async def create_topics(settings: Settings) -> list[str]:
    """Those that were missing. One that exists is left as its operator has set it."""
    # aiokafka logs each failed attempt; we report an outage once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    admin = AIOKafkaAdminClient(**(connection := connection_of(settings)))
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await admin.start()
            return await _create_missing(admin, settings.retention_days)
    except (KafkaError, OSError, ValueError) as error:
        advice = "start it, or set PLYODDS_KAFKA to its host:port"
        if connection["security_protocol"] != "PLAINTEXT":
            advice = "check that it runs, and the user, password and certificate"
        raise UnreachableError(
            f"cannot reach Kafka at {settings.kafka} ({str(error) or 'no answer'}); {advice}"
        ) from error
    finally:
        await admin.close()


async def read_latest(settings: Settings, topic: Topic[M]) -> dict[str, M]:
    """A compacted topic's last message of each key. The services set aside any that are bad."""
    latest = {}
    options = connection_of(settings) | {"auto_offset_reset": "earliest"}
    async with AIOKafkaConsumer(topic.name, **options) as consumer:
        for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
            while await consumer.position(partition) < end:
                record = await consumer.getone(partition)
                with contextlib.suppress(ValidationError):
                    message = topic.message.model_validate_json(record.value or b"")
                    latest[message.key] = message
    return latest


async def _create_missing(admin: Any, retention_days: int) -> list[str]:
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    existing = {each["topic"]: len(each["partitions"]) for each in await admin.describe_topics()}
    by_game = [topic for topic in topics.ALL if issubclass(topic.message, AboutGame)]
    sizes = {topic.name: existing.get(topic.name, topic.partitions) for topic in by_game}
    if len(set(sizes.values())) > 1:
        log.warning(
            "These topics need equal numbers of partitions, or a game's messages may reach "
            "different workers: %s",
            ", ".join(f"{name} has {size}" for name, size in sizes.items()),
        )
    missing = [topic for topic in topics.ALL if topic.name not in existing]
    if missing:
        reply = await admin.create_topics([_new(t, replicas, retention_days) for t in missing])
        for name, code, *_ in reply.topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise UnreachableError(f"Kafka refused to create {name}: {for_code(code).__name__}")
    return [topic.name for topic in missing]


def _new(topic: Topic[Any], replicas: int, retention_days: int) -> Any:
    configs = {"max.message.bytes": str(MAX_MESSAGE_BYTES)}
    if topic.compacted:
        configs["cleanup.policy"] = "compact"
    else:
        configs["retention.ms"] = str(retention_days * _DAY_MS)
    return NewTopic(topic.name, topic.partitions, replicas, topic_configs=configs)
