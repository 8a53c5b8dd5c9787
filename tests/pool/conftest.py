"""Fixtures for tests on real daemons."""

from contextlib import ExitStack

import pytest

from tests.support.accounts import CALLER, made_up_site
from tests.support.pool import Pool, SystemPool
from tests.support.user import User


@pytest.fixture(scope="module")
def pool(request):
    """The pool that a file's tests share, configured with the file's POOL_CONFIG if it has one."""
    with Pool(getattr(request.module, "POOL_CONFIG", "")) as running:
        yield running


@pytest.fixture
def user(pool):
    """A user of the shared pool, who leaves the queue empty for the next test."""
    me = User(pool)
    yield me
    print(pool.log_tails())  # pytest shows this only for a test that failed
    me.empty_the_queue()


@pytest.fixture
def running():
    """running(pool) starts a pool for this test alone, and returns it."""
    with ExitStack() as stack:
        def start(pool):
            stack.enter_context(pool)
            stack.callback(lambda: print(pool.log_tails()))
            return pool

        yield start


@pytest.fixture
def own_pool(running):
    """own_pool(config) starts a personal pool for this test alone, and returns its user."""
    return lambda config="": User(running(Pool(config)))


@pytest.fixture(scope="session")
def site():
    """The accounts of a system pool: site.service, site.alice and site.bob."""
    if CALLER.uid != 0:
        pytest.skip("a system pool needs root")
    try:
        return made_up_site()
    except PermissionError as error:
        pytest.skip(f"a system pool needs accounts of its own: {error}")


@pytest.fixture(scope="module")
def system_pool(request, site):
    """The system pool that a file's tests share, also with its POOL_CONFIG. `admin` is root."""
    with SystemPool(site, getattr(request.module, "POOL_CONFIG", "")) as running:
        yield running


@pytest.fixture
def alice(system_pool):
    """An ordinary user of the shared system pool, with one supplementary group."""
    me = User(system_pool, system_pool.site.alice)
    yield me
    print(system_pool.log_tails())
    me.empty_the_queue()


@pytest.fixture
def bob(system_pool):
    """Another, with none."""
    me = User(system_pool, system_pool.site.bob)
    yield me
    me.empty_the_queue()
