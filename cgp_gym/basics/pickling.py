"""Sending a user's code to another process."""

import sys
from contextlib import ExitStack, suppress

import cloudpickle

from cgp_gym.basics.fingerprints import own_modules


def pickled_as_it_is(value: object) -> bytes:
    """Carries the user's code itself, with the globals that it reads.

    A worker that imported that code would miss what the script has set in its modules, and would see edits
    to their files that this process has not loaded.
    """
    pickled: bytes
    with suppress(Exception), ExitStack() as stack:
        for name in own_modules(value) - {"__main__", *cloudpickle.list_registry_pickle_by_value()}:
            if name in sys.modules:
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        pickled = cloudpickle.dumps(value)
        return pickled
    # A module may hold what only its import can make, such as a lock.
    pickled = cloudpickle.dumps(value)
    return pickled
