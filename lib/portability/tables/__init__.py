"""Tables as people save them."""

from portability.tables.read import read_table
from portability.tables.write import write_csv

__all__ = ["read_table", "write_csv"]
