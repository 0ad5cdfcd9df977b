import pytest

from support.api_loop import LoopBench
from support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as model_server:
        yield model_server


@pytest.fixture
async def bench(sandbox, server):
    loop_bench = LoopBench(sandbox.root, server)
    yield loop_bench
    await loop_bench.close()
