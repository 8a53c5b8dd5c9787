"""The fixture of a user with no pool."""

from tests.commands.conftest import shell  # noqa: F401
