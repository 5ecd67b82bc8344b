import nbformat
import pytest

from portability import PortabilityError, shipped
from portability.allocation import AllocationStudy
from portability.allocation.parameters import NOTEBOOKS, from_parameters, to_parameters


def test_a_study_survives_the_trip_through_a_notebooks_parameters(tmp_path):
    study = AllocationStudy(gaps=2, max_tokens=99, reuse=[tmp_path], extra_body={"top_k": 0}, out=tmp_path)
    assert from_parameters(to_parameters(study)) == study


def test_an_unknown_option_is_refused():
    with pytest.raises(PortabilityError, match="Did you mean 'max_tokens'"):
        from_parameters(to_parameters(AllocationStudy()) | {"options": {"max_token": 5}})


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_notebooks_defaults_describe_the_recorded_study(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    defaults = {}
    exec(nbformat.read(shipped.NOTEBOOKS / name, 4).cells[1].source, defaults)
    forecast = from_parameters(defaults).dry_run()
    assert (forecast.planned, forecast.missing) == (936, 0)
