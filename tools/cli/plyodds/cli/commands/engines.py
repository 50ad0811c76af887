"""Commands about engines: net and watch."""

import asyncio
import logging
import uuid
from datetime import UTC, datetime
from typing import Annotated

from typer import Argument

from plyodds.cli.console import progress
from plyodds_common.errors import InputError
from plyodds_common.messages import Request, topics
from plyodds_common.settings import load_settings

log = logging.getLogger(__name__)

_MOST_WATCHED = 100


def net(
    source: Annotated[
        str, Argument(metavar="NAME", help="bt4, t1-256 or maia-2200; or a .pb.gz file or address.")
    ],
) -> None:
    """Put an Lc0 network in the cache, and convert it to ONNX with the lc0 program."""
    from plyodds_engine.lc0 import download
    from plyodds_engine.lc0.onnx_net import OnnxNet

    settings = load_settings()
    with progress("Downloading, in bytes") as advance:
        weights = download.fetch(source, settings.cache, advance)
    lc0 = download.find_lc0(settings)
    if lc0 is None:
        raise InputError(
            f"{weights} is saved, but converting it needs the lc0 program. Get it with "
            "`brew install lc0` or from lczero.org, put it on PATH, and run this again"
        )
    with progress("Converting to ONNX"):
        converted = download.convert(weights, lc0)
        name = OnnxNet(converted, "cpu").name
    log.info("Use it with PLYODDS_NET=%s", name)
    print(converted)


def watch(
    event: Annotated[str, Argument(help="The event's id, as in its Redis keys.")],
    boards: Annotated[
        list[str] | None, Argument(metavar="[GAME|PLAYER]...", help="None lets go of them all.")
    ] = None,
) -> None:
    """Pin boards in focus on a running deployment, in place of those pinned before."""
    from plyodds_common.bus.kafka import publish_once

    if len(boards or ()) > _MOST_WATCHED:
        raise InputError(f"at most {_MOST_WATCHED} boards can be pinned")
    now = datetime.now(UTC)
    request = Request(
        event=event,
        origin="live",
        event_time=now,
        observed_at=now,
        id=uuid.uuid4().hex,
        watch=tuple(boards or ()),
    )
    asyncio.run(publish_once(load_settings(), topics.REQUESTS, request))
    log.info("Pinned in %s: %s", event, ", ".join(boards or ["nothing"]))
