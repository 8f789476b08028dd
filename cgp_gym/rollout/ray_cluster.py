"""Reaching a Ray cluster: the user's own, or a local one that contacts nothing beyond loopback."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import ray

_LOCAL_ENVIRONMENT = {
    # Despite its name, this keeps Ray on loopback on every system. Otherwise Ray listens on all interfaces,
    # and finds its own address by connecting a socket to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
}
# Episodes travel inside messages, so the store is hardly used.
_OBJECT_STORE_BYTES = 100 * 2**20


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes that start inside this block listen on loopback, and report to nobody.

    That takes two of Ray's private names. Without either, the block is never entered.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(patch.dict(os.environ, _LOCAL_ENVIRONMENT))
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            # Even with the dashboard and usage reports off, this server asks three clouds' metadata services
            # where it is running. Ray has no setting for that, and actors do not need the server.
            stack.enter_context(patch("ray._private.node.Node.start_api_server", lambda *_, **__: None))
        except (AttributeError, ImportError) as error:
            raise RuntimeError(
                f"Ray {ray.__version__} was not started, as it cannot be kept from contacting other hosts "
                f'({error}). Install a supported version with pip install "cgp_gym[ray]", use '
                'backend="process", or start a cluster yourself and set RAY_ADDRESS.'
            ) from error
        yield


class Connection:
    """Shared by all agents. The last to leave undoes what the first did, and nothing that the user did."""

    def __init__(self) -> None:
        self._users = 0
        self._ours = False
        self._lock = threading.RLock()

    def join(self) -> None:
        with self._lock:
            if not ray.is_initialized():
                _connect()
                self._ours = True
            self._users += 1

    def leave(self) -> None:
        with self._lock:
            self._users -= 1
            if self._ours and not self._users:
                self._ours = False
                ray.shutdown()


def _connect() -> None:
    with ExitStack() as stack:
        handler = signal.getsignal(signal.SIGTERM)
        if handler is not None and threading.current_thread() is threading.main_thread():
            # Ray replaces the program's handler with its own.
            stack.callback(signal.signal, signal.SIGTERM, handler)
        if os.environ.get("RAY_ADDRESS", "local") not in ("", "local"):
            ray.init(logging_level=logging.WARNING)
            return
        stack.enter_context(loopback_only())
        ray.init(
            "local",
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            # On a machine with TPUs, Ray would ask the metadata service about them.
            resources={"TPU": 0},
            logging_level=logging.WARNING,
        )


CONNECTION = Connection()
