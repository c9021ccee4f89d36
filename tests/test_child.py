import os

import anyio
import pytest

from recalld.child import in_child
from recalld.errors import DaemonError

pytestmark = [pytest.mark.process, pytest.mark.asyncio]


async def test_items_arrive_in_order():
    async with in_child(range, 3) as items:
        assert [item async for item in items] == [0, 1, 2]


@pytest.mark.parametrize(("call", "said"), [((os.listdir, "/no/such"), "/no/such"), ((os._exit, 1), "ended early")])
async def test_a_failure_is_explained(call, said):
    with pytest.raises(DaemonError, match=said):
        async with in_child(*call) as items:
            await anext(items)


async def test_cancelling_ends_the_child():
    with anyio.CancelScope() as scope:
        async with in_child(map, eval, ["__import__('os').getpid()", "__import__('time').sleep(600)"]) as items:
            pid = await anext(items)
            scope.cancel()
            await anext(items)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
