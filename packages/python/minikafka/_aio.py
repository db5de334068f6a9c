"""What async tests need of calls that block."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def in_thread(verb: Callable[P, T]) -> Callable[P, Coroutine[None, None, T]]:
    @wraps(verb)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(verb, *args, **kwargs)

    return call


def blocked_loop_hint() -> str:
    """For the message of a wait that has timed out. It is empty unless this thread runs an event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return ""
    return "\nThis wait blocked the event loop, and any application on it. Await the same verb of minikafka.aio."
