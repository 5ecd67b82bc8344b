import pytest

from tests.subjects.embedded.models import tiny


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return tiny(tmp_path_factory.mktemp("llama"))
