"""Events that are added to a running deployment, and shared among its replicas."""

import pytest

from tests.support import faults
from tests.support.builders import plyodds, rows_of
from tests.support.pgn_events import NAMES
from tests.support.small_events import EVENTS

pytestmark = pytest.mark.timeout(900)


def test_added_events_are_played_handed_over_and_removed(tmp_path):
    def add(name, *options):
        (folder := tmp_path / name).mkdir()
        file = EVENTS["norway-chess"].write(folder, "norway-chess")
        file.write_text(f'id = "{name}"\n{file.read_text()}')
        done = plyodds("event", "add", name, *options, cwd=tmp_path, kafka=deployed.kafka)
        assert done.stdout == f"{name}-replay\n", done.stderr

    def states():
        return {r["event"]: r["state"] for r in rows_of("event", "list", kafka=deployed.kafka)}

    with faults.deployment(tmp_path, own_event=["--added-only"]) as deployed:
        for name in ("ingest", "pricer", "simulator"):
            deployed.start(name, "--added-only", label=f"second {name}", linger_seconds=5)
        deployed.start("ingest", "--added-only", linger_seconds=5)
        add("slow", "--speed", 0.001)
        add("quick", "--speed", "max")
        deployed.wait_for(lambda: deployed.snapshot("slow-replay", "forecast"), "odds")

        for name, metric in ("ingest", "feed_alive"), ("simulator", "effective_runs"):
            first = faults.owner(deployed, name, metric, "slow-replay")
            faults.stop(first, deployed)
            assert faults.owner(deployed, name, metric, "slow-replay") != first

        deployed.wait_for(lambda: states()["quick-replay"] == "ended", "the quick one's end")
        deployed.wait_for(
            lambda: deployed.snapshot("quick-replay", "forecast")["state"] == "after-6", "its odds"
        )
        leader = deployed.snapshot("quick-replay", "forecast")["teams"][0]
        assert (leader["team"], leader["p_win"]) == (NAMES[EVENTS["norway-chess"].winner], 1)

        refused = plyodds("event", "remove", "slow-repaly", kafka=deployed.kafka)
        assert (refused.returncode, "'slow-replay'" in refused.stderr) == (2, True)
        assert plyodds("event", "remove", "slow-replay", kafka=deployed.kafka).returncode == 0
        deployed.wait_for(
            lambda: not faults.owners(deployed, "ingest", "feed_alive", "slow-replay"), "its end"
        )
        assert states() == {"quick-replay": "ended", "slow-replay": "ended"}
        assert not deployed.read("dead-letters", "")
