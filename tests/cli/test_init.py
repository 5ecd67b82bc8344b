from portability import shipped
from portability.cli import main


def test_init_lays_out_a_project_and_overwrites_nothing(tmp_path, monkeypatch):
    mine = tmp_path / "notebooks" / "games" / "trust.ipynb"
    mine.parent.mkdir(parents=True)
    mine.write_text("my work", encoding="utf-8")
    assert main(["init", str(tmp_path)]) == 0
    assert mine.read_text(encoding="utf-8") == "my work"
    for name in ("notebooks/games/lottery.ipynb", "examples/hiring.yaml", "data/README.md"):
        assert (tmp_path / name).read_bytes() == (shipped.ROOT / name).read_bytes()
    monkeypatch.chdir(mine.parent)
    assert shipped.project() == tmp_path
