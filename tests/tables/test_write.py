import csv

import pandas as pd

from portability.tables import read_table, write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+a", "-a", "@a", " =a", "\t1", "'=a", "a\r=1", "-5", "é"]
    write_csv(pd.DataFrame({"=text": texts, "number": -1.5}), tmp_path / "new" / "table.csv")
    with (tmp_path / "new" / "table.csv").open(encoding="utf-8", newline="") as file:
        text, number = zip(*csv.reader(file), strict=True)
    assert text == ("'=text", "'=1+1", "'+a", "'-a", "'@a", "' =a", "'\t1", "''=a", "a\r=1", "-5", "é")
    assert set(number) == {"number", "-1.5"}


def test_what_is_written_reads_back(tmp_path):
    table = pd.DataFrame({"@story": ["=a", "-b", "'+c", "NA"], "share": [0.1, 1 / 3, None, -1.234]})
    write_csv(table.astype({"@story": "category"}), tmp_path / "table.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv", list(table), labels=["@story"]), table)
