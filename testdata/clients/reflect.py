"""Reflects and queries a server as Superset does: reflect.py PORT PASSWORD"""
import datetime
import decimal
import sys
import warnings

import sqlalchemy as sa

warnings.simplefilter("error")
engine = sa.create_engine(sa.URL.create("mysql+pymysql", "root", sys.argv[2], "127.0.0.1", int(sys.argv[1]), "data"))
inspector = sa.inspect(engine)


def check(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


check(inspector.get_schema_names(), ["cc_virtual_fs", "data", "data_sub", "information_schema"])
check(inspector.get_table_names("data_sub"), ["u_csv"])
check(inspector.get_view_names(), [])
check((inspector.has_table("t_csv"), inspector.has_table("missing"), inspector.has_table("t", "missing")), (True, False, False))
check((inspector.get_indexes("t_csv"), inspector.get_foreign_keys("t_csv")), ([], []))

t = sa.Table("t_csv", sa.MetaData(), autoload_with=engine)
check(
    [str(column.type) for column in t.columns],
    ["BIGINT", "LONGTEXT", "DATE", "DATETIME", "TIME", "DECIMAL(18, 2)", "TINYINT", "DOUBLE"],
)
with engine.begin() as connection:
    row = connection.execute(sa.select(t.c.day, t.c.clock, t.c.amount).where(t.c.name == "李雷")).one()
check(tuple(row), (datetime.date(1999, 12, 31), datetime.time(23, 59, 59), decimal.Decimal("-0.05")))
print("passed")
