"""A web server on a free loopback port, in a thread, so that any process can be its client."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette


@contextmanager
def served(routes):
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(Starlette(routes=routes), log_config=None, log_level="critical")
    config.lifespan, config.timeout_graceful_shutdown = "off", 0.01
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
