"""Joining a Ray cluster, or starting a local Ray that talks to nothing beyond this machine."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any
from unittest import mock

from solitaire_env import SolitaireError
from solitaire_env._plumbing.errors import needs_extra

LOCAL_RAY = "local"
# Where Ray finds a TPU, it asks a cloud's metadata address which kind it is.
LOCAL_NODE = {"include_dashboard": False, "resources": {"TPU": 0}}


@contextlib.contextmanager
def kept_to_loopback() -> Iterator[None]:
    """While this is open, any Ray node that starts listens only on loopback, and asks nothing of other addresses.

    Ray has no setting for the second half. Even with its dashboard and usage statistics off, it starts an API server,
    which asks cloud metadata addresses where it is. Nothing here needs that server, so it is never started. Should a
    later Ray rename either patched name, the patch fails before anything runs.
    """
    with (
        mock.patch("ray._private.node.Node.start_api_server"),
        # Despite its name this works on every system. Ray reads it on import, so this process needs the constant too.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
    ):
        yield


@contextlib.contextmanager
def connected_ray(address: str, local_cores: int) -> Iterator[Any]:
    """The `ray` module, connected to `address`. If the program has connected already, that connection is used."""
    with needs_extra("ray"):
        import ray

    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            options: dict[str, Any] = {}
            if address == LOCAL_RAY:
                stack.enter_context(kept_to_loopback())
                options = {**LOCAL_NODE, "num_cpus": local_cores}
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level="error", **options)
            except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
                raise SolitaireError(f"cannot use Ray at {address}: {error}") from None
        yield ray
