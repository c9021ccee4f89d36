import os

import anyio
import pytest

from recalld.child import Child, in_child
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


async def test_a_child_serves_again_unless_a_run_was_left_early():
    pids = []
    async with Child() as child:
        for is_read_to_its_end in (True, False, True):
            async with child.run(map, eval, ["__import__('os').getpid()", "2"]) as items:
                pids.append(await anext(items))
                if is_read_to_its_end:
                    assert [item async for item in items] == [2]
    assert pids[0] == pids[1] != pids[2]
    with pytest.raises(ProcessLookupError):
        os.kill(pids[2], 0)


async def test_cancelling_ends_the_child():
    with anyio.CancelScope() as scope:
        async with in_child(map, eval, ["__import__('os').getpid()", "__import__('time').sleep(600)"]) as items:
            pid = await anext(items)
            scope.cancel()
            await anext(items)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
