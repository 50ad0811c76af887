"""What can go wrong with a deployment in mid-round, and what must hold afterwards."""

import json
import resource
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial

from plyodds.runtime.wiring import DEMO
from plyodds_common.messages import topics
from plyodds_dashboard.journal.export import flatten
from plyodds_dashboard.journal.writer import read_journal
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.standings import standings
from tests.support.deployment import CONSUMERS, Deployment
from tests.support.servers import free_ports, kafka_server, redis_cli, redis_server

EVENT = "demo-synthetic"
SERVICES = ("ingest", *CONSUMERS)
SETTINGS = {"runs": 10_000, "deep_nodes": "[]", "stuck_seconds": 8}


@contextmanager
def deployment(folder, program=None, own_event=(), **settings):
    """With a Kafka and a Redis of its own, which a fault can stop."""
    kafka_ports, (redis_port,) = free_ports(2), free_ports(1)
    servers = {
        "kafka": partial(kafka_server, folder, kafka_ports),
        "redis": partial(redis_server, folder, redis_port),
    }
    address = f"127.0.0.1:{kafka_ports[0]}"
    with Deployment(address, redis_port, folder, program, **SETTINGS | settings) as deployed:
        deployed.servers = {name: (start, ExitStack()) for name, start in servers.items()}
        for start, stack in deployed.servers.values():
            deployed.enter_context(stack).enter_context(start())
        deployed.start_consumers(*own_event)
        yield deployed


def kill(name, deployed):
    deployed.processes[name].kill()
    deployed.processes[name].wait()
    deployed.start_again(name)


def stop(label, deployed):
    (process := deployed.processes.pop(label)).terminate()
    assert process.wait(60) == 0


def owners(deployed, service, metric, event):
    """The replicas that have an event's metric."""
    line = f'plyodds_event_{metric}{{event="{event}"}}'
    replicas = (label for label in deployed.processes if label.endswith(service))
    return [label for label in replicas if line in deployed.get(label, "/metrics")[1]]


def owner(deployed, service, metric, event):
    def only():
        found = owners(deployed, service, metric, event)
        return found[0] if len(found) == 1 else None

    return deployed.wait_for(only, f"one {service} to own {event}")


def restart(name, deployed):
    start, stack = deployed.servers[name]
    stack.close()
    deployed.wait_for(lambda: deployed.get("pricer", "/healthz")[0] == 503, "bad health")
    stack.enter_context(start())


def flush_redis(deployed):
    assert redis_cli(deployed.redis_port, "flushall") == "OK"


def flush_under_a_dead_pricer(deployed):
    kill("pricer", deployed)
    flush_redis(deployed)


def repeat_backwards(deployed):
    for topic in (
        topics.ROUNDS,
        topics.GAMES,
        topics.ANALYSES,
        topics.PRICES,
        topics.STATUS,
        topics.FORECASTS,
    ):
        sent = [topic.message.model_validate(m) for m in deployed.read(topic.short_name, EVENT)]
        sent.sort(key=lambda message: message.produced_at, reverse=True)
        some = sent[:: 1 + len(sent) // 100]
        deployed.send(topic.short_name, *((m.key, m.model_dump_json().encode()) for m in some))


def poison(deployed):
    for topic in ("games", "analyses", "prices", "rounds", "status", "forecasts"):
        deployed.send(topic, (f"poison/{topic}", b"not json"), ("poison", b'{"event": 1}'))


def fill_the_disk(deployed):
    """A limit on the size of files fails the journal's writes just as a full disk does."""
    pid, unlimited = deployed.processes["dashboard"].pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    deployed.wait_for(
        lambda: '"stuck":["dashboard"]' in deployed.get("dashboard", "/healthz")[1], "bad health"
    )
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))


FAULTS = {
    **{f"kill-{name}": partial(kill, name) for name in SERVICES},
    "restart-kafka": partial(restart, "kafka"),
    "restart-redis": partial(restart, "redis"),
    "flush-redis": flush_redis,
    "flush-redis-under-a-dead-pricer": flush_under_a_dead_pricer,
    "repeat-backwards": repeat_backwards,
    "poison": poison,
    "fill-the-disk": fill_the_disk,
}


def wait_for_play(deployed):
    deployed.wait_for(
        lambda: deployed.snapshot(EVENT, "prices", "11.1.1").get("ply", 0) > 10, "play"
    )
    deployed.wait_for(lambda: deployed.api("signals"), "signals")


def recovery_seconds(deployed):
    """Until all is healthy, and a new price, forecast and signal are in the journal."""
    began, now = time.monotonic(), datetime.now(UTC)

    def fresh(messages, field):
        return any(datetime.fromisoformat(each[field]) > now for each in messages if each)

    deployed.wait_for(lambda: fresh(deployed.api("prices").values(), "observed_at"), "a price")
    deployed.wait_for(lambda: fresh([deployed.api("forecast")], "observed_at"), "a forecast")
    deployed.wait_for(lambda: fresh(deployed.api("signals").values(), "observed_at"), "a signal")
    deployed.wait_until_healthy(*SERVICES)
    return time.monotonic() - began


def winner():
    return standings(load_event(DEMO).tournament)[0].team


def wait_for_the_end(deployed, team):
    deployed.wait_for(
        lambda: deployed.api("signals").get(team, {}).get("state") == "after-11", "the end"
    )


def undisturbed(folder, tables, program):
    """The journal of the same slice in one process, and what that printed."""
    command = [*program, "demo", "--tables", str(tables), "--speed", "max", "--no-serve"]
    done = subprocess.run([*command, "--data", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def outcome(folder, event=EVENT):
    """Every ply's price, and the final standings with their odds."""
    prices, forecasts = (
        [each for each in read_journal(folder, topic) if each["event"] == event]
        for topic in (topics.PRICES, topics.FORECASTS)
    )
    final = [each for each in forecasts if each["state"] == "after-11"]
    rows = flatten(topics.PRICES, prices)[1]
    return sorted(row[:7] for row in rows), final[-1]["teams"] if final else None


def journalled(folder):
    return {json.dumps(each) for topic in topics.ALL for each in read_journal(folder, topic)}


def assert_no_signal_was_stale(deployed):
    """Each rests on the forecast whose age it states, and none goes back to an older one."""
    forecasts = defaultdict(set)
    for each in deployed.read("forecasts", EVENT):
        at = round(datetime.fromisoformat(each["event_time"]).timestamp(), 1)
        forecasts[at] |= {(team["team"], team["p_win"]) for team in each["teams"]}
    latest, teams = defaultdict(float), {team for odds in forecasts.values() for team, _ in odds}
    given = [
        s for s in deployed.read("signals", EVENT) if not s["withheld"] and s["outcome"] in teams
    ]
    assert len(given) > 20
    for each in given:
        at = round(datetime.fromisoformat(each["event_time"]).timestamp() - each["model_age"], 1)
        assert (each["outcome"], each["model"]) in forecasts[at], each
        assert at >= latest[each["feed"], each["outcome"]], each
        latest[each["feed"], each["outcome"]] = at
