import pytest

from tests.subjects.embedded.models import tiny


@pytest.fixture(autouse=True)
def _same_draws_in_any_folder(steady_seeds):
    pass


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return tiny(tmp_path_factory.mktemp("llama"))
