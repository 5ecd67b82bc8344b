"""Tables as people save them."""

from portability.tables.write import write_csv

__all__ = ["write_csv"]
