"""Signing in to Kafka, and creating the topics."""

import asyncio
import logging
import ssl
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faststream.kafka.security import parse_security
from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.messages import topics
from plyodds_common.messages.topics import Topic
from plyodds_common.settings import Settings

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 8 * 2**20

_CONNECT_SECONDS = 20
_DAY_MS = 24 * 3600 * 1000
_MECHANISMS = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}


def security_of(settings: Settings) -> BaseSecurity | None:
    context = None
    if settings.kafka_tls or settings.kafka_ca:
        try:
            context = ssl.create_default_context(cafile=settings.kafka_ca)
        except OSError as error:
            raise InputError(f"PLYODDS_KAFKA_CA={settings.kafka_ca}: {error.strerror}") from error
    if settings.kafka_user:
        password = settings.kafka_password.get_secret_value()
        return _MECHANISMS[settings.kafka_sasl](settings.kafka_user, password, ssl_context=context)
    return BaseSecurity(context) if context else None


async def create_topics(settings: Settings) -> list[str]:
    """Those that were missing. One that exists is left as its operator has set it."""
    # aiokafka logs each failed attempt; we report an outage once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    signing_in = parse_security(security_of(settings))
    admin = AIOKafkaAdminClient(bootstrap_servers=settings.kafka.split(","), **signing_in)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await admin.start()
            return await _create_missing(admin, settings.retention_days)
    except (KafkaError, OSError, ValueError) as error:
        advice = "start it, or set PLYODDS_KAFKA to its host:port"
        if signing_in:
            advice = "check that it runs, and the user, password and certificate"
        raise UnreachableError(
            f"cannot reach Kafka at {settings.kafka} ({str(error) or 'no answer'}); {advice}"
        ) from error
    finally:
        await admin.close()


async def _create_missing(admin: Any, retention_days: int) -> list[str]:
    replicas = min(3, len((await admin.describe_cluster())["brokers"]))
    existing = {each["topic"]: len(each["partitions"]) for each in await admin.describe_topics()}
    by_game = [topic for topic in topics.ALL if topic.partitions == topics.GAME_PARTITIONS]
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
