import nbformat
import pytest

from portability import shipped
from portability.report import notebook
from portability.report.build import ALLOCATION_NOTEBOOKS
from portability.report.execution import parameters
from portability.studies.allocation.study import AllocationStudy

NOTEBOOKS = [shipped.NOTEBOOKS / name for name in ALLOCATION_NOTEBOOKS]

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_a_study_survives_the_trip_through_a_notebooks_parameters(path, tmp_path):
    hosted = {"model": "m", "base_url": "http://127.0.0.1:9/v1", "extra_body": {"top_k": 0}, "max_tokens": 99}
    study = AllocationStudy(**hosted, gaps=2, reuse=[tmp_path], out=tmp_path)
    rebuilt = notebook.study(parameters(path, study), AllocationStudy)
    assert rebuilt.plan == study.plan and rebuilt.max_calls == 0
    first, second = (each.subject.key(each.request(each.plan[0], 1)) for each in (study, rebuilt))
    assert first == second


@each_notebook
def test_the_notebooks_defaults_describe_the_recorded_study(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    defaults = {}
    (cell,) = (cell for cell in nbformat.read(path, 4).cells if "parameters" in cell.metadata.get("tags", ()))
    exec(cell.source, defaults)
    forecast = notebook.study(defaults, AllocationStudy).dry_run()
    assert (forecast.planned, forecast.missing) == (3362, 0)
