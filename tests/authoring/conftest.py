import pytest

from support.archives import ArchiveServer
from support.installing import Shop


@pytest.fixture
def shop(sandbox):
    with ArchiveServer() as server:
        yield Shop(sandbox, server)
