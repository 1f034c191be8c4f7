"""pyarrow as a second opinion.

peer.py write DIR           writes files of every type, encoding and codec
peer.py write-long DIR      writes files of one long row group or stripe
peer.py write-fixtures DIR  writes the small files in fixtures/, except DuckDB's variant.parquet
peer.py check FILE...       compares what pyarrow reads in each with FILE.jsonl, which has an array for each row
"""
import base64
import json
import math
import random
import struct
import sys
import uuid
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc as orc
import pyarrow.parquet as pq

T = pa.types
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
rng = random.Random(1)


def clock(ticks, unit):
    seconds, fraction = divmod(ticks * (10**9 // TICKS[unit]), 10**9)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:09}"


def day(days):
    return (date(1970, 1, 1) + timedelta(days)).isoformat()


def single(x):
    """The double with the shortest spelling of a 32-bit float."""
    spellings = (float(f"{x:.{digits}g}") for digits in range(1, 10))
    return next((s for s in spellings if abs(s) < 3.4028236e38 and struct.pack("f", s) == struct.pack("f", x)), x)


def same(scalar, ours):
    t = scalar.type
    if not scalar.is_valid:
        return ours is None
    if isinstance(t, pa.BaseExtensionType):
        if t.extension_name == "arrow.json":
            return ours == json.loads(scalar.value.as_py(), parse_float=Decimal)
        return ours == str(scalar.as_py()) if t.extension_name == "arrow.uuid" else same(scalar.value, ours)
    if T.is_dictionary(t) or T.is_union(t):
        return same(scalar.value, ours)
    if ours is None:
        return False
    if T.is_struct(t):
        return list(ours) == [f.name for f in t] and all(same(scalar[i], v) for i, v in enumerate(ours.values()))
    if T.is_map(t):
        text = T.is_string(t.key_type)
        return len(ours) == len(scalar) and all(
            same(entry[0], k if text else json.loads(k, parse_float=Decimal)) and same(entry[1], v)
            for entry, (k, v) in zip(scalar.values, ours.items()))
    if T.is_nested(t):
        return len(ours) == len(scalar) and all(map(same, scalar.values, ours))
    if T.is_timestamp(t) or T.is_time(t):
        whole, _, fraction = ours.partition(".")
        days, ticks = divmod(scalar.value, 86400 * TICKS[t.unit])
        return f"{whole}.{fraction:0<9}" == (day(days) + " " if T.is_timestamp(t) else "") + clock(ticks, t.unit)
    if T.is_date(t):
        return ours == day(scalar.value)
    value = scalar.as_py()
    if T.is_floating(t):
        return math.isnan(float(ours)) if math.isnan(value) else float(ours) == (single(value) if T.is_float32(t) else value)
    if isinstance(value, bytes):
        return base64.b64decode(ours) == value
    if T.is_decimal(t):
        return Decimal(ours) == value
    if T.is_string(t) and not isinstance(ours, str):  # ORC has no JSON and no long decimals
        return ours == json.loads(value, parse_float=Decimal)
    return ours == value


def check(path):
    table = orc.ORCFile(path).read() if path.endswith(".orc") else pq.ParquetFile(path, page_checksum_verification=True).read()
    with open(path + ".jsonl", encoding="utf-8", newline="\n") as lines:
        rows = [json.loads(line, parse_float=Decimal) for line in lines]
    if len(rows) != table.num_rows or any(len(row) != table.num_columns for row in rows):
        return f"{path}: {len(rows)} rows, and pyarrow has {table.shape}"
    for i, column in enumerate(table.columns):
        for number, (scalar, row) in enumerate(zip(column, rows), 1):
            if not same(scalar, row[i]):
                return f"{path}, row {number}, column {table.column_names[i]}: {row[i]!r}, and pyarrow has {scalar!r}"


def value(t):
    if T.is_boolean(t):
        return rng.random() < 0.5
    if T.is_integer(t):
        bits = rng.choice([2, 7, t.bit_width])
        return rng.getrandbits(bits) - (2 ** (bits - 1) if T.is_signed_integer(t) else 0)
    if T.is_floating(t):
        return rng.choice([0.1, -0.0, math.nan, -math.inf, rng.uniform(-1, 1) * 10 ** rng.randint(-9, 4)])
    if T.is_decimal(t):
        return Decimal(f"{rng.choice('-+')}{rng.randrange(10 ** rng.choice([1, t.precision]))}e-{t.scale}")
    if T.is_date(t):
        return rng.randint(-719162, 2932896)
    if T.is_time(t):
        return rng.randrange(86400 * TICKS[t.unit])
    if T.is_timestamp(t):
        return rng.randint(-(4 * 10**9) * TICKS[t.unit], 4 * 10**9 * TICKS[t.unit])
    if T.is_string(t):
        return rng.choice(["", "prefix", "prefix é"]) + "".join(rng.choices('ab"\\\n数😀', k=rng.randrange(4)))
    if T.is_binary(t) or T.is_fixed_size_binary(t):
        return rng.randbytes(t.byte_width if T.is_fixed_size_binary(t) else rng.randrange(200))
    if T.is_struct(t):
        return {f.name: maybe(f.type) for f in t}
    if T.is_map(t):
        return list({value(t.key_type): maybe(t.item_type) for _ in range(rng.randrange(4))}.items())
    return [maybe(t.value_type) for _ in range(rng.randrange(4))]


def maybe(t):
    return value(t) if rng.random() < 0.8 else None


def table_of(types, rows=300):
    return pa.table({f"c{i}": pa.array([maybe(t) for _ in range(rows)], t) for i, t in enumerate(types)})


def write(folder):
    numbers = [pa.int32(), pa.int64()]
    shared = numbers + [
        pa.bool_(), pa.int8(), pa.int16(), pa.float32(), pa.float64(), pa.string(), pa.binary(), pa.date32(),
        pa.decimal128(5, 2), pa.decimal128(18, 6), pa.decimal128(38, 10), pa.decimal128(38, 38),
        pa.timestamp("ms"), pa.timestamp("us"), pa.timestamp("ns"), pa.timestamp("us", "Asia/Tokyo"),
        pa.list_(pa.list_(pa.int64())), pa.map_(pa.int32(), pa.list_(pa.string())),
        pa.struct({"d": pa.decimal128(30, 9), "s": pa.struct({"t": pa.timestamp("ns"), "f": pa.float32()})}),
        pa.list_(pa.struct({"m": pa.map_(pa.string(), pa.bool_()), "b": pa.binary()}))]
    every = table_of(shared + [
        pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(), pa.float16(), pa.binary(3), pa.decimal256(76, 4),
        pa.time32("ms"), pa.time64("us"), pa.time64("ns")])
    rows = range(len(every))
    every = every.append_column("uuid", pa.array([uuid.UUID(int=rng.getrandbits(128)).bytes for _ in rows], pa.uuid()))
    every = every.append_column("json", pa.array([f'{{"n": {i}.10}}' for i in rows], pa.json_()))
    every = every.append_column("null", pa.nulls(len(every)))
    every = every.append_column(pa.field("required", pa.int64(), nullable=False), pa.array(rows))

    def parquet(name, table, **options):
        pq.write_table(table, f"{folder}/{name}.parquet", row_group_size=200, max_rows_per_page=70, **options)

    parquet("dictionary", every, write_page_checksum=True)
    parquet("plain", every, use_dictionary=False, data_page_version="2.0", store_decimal_as_integer=True)
    parquet("old", every, version="1.0", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False,
            dictionary_pagesize_limit=100, write_batch_size=20, store_schema=False, compression="none")
    parquet("empty", every.slice(0, 0))
    for codec in ["gzip", "brotli", "zstd", "lz4"]:
        parquet(codec, table_of(numbers + [pa.string()]), compression=codec)
    for encoding, types in {
        "DELTA_BINARY_PACKED": numbers, "DELTA_LENGTH_BYTE_ARRAY": [pa.string()], "RLE": [pa.bool_()],
        "DELTA_BYTE_ARRAY": [pa.string(), pa.binary(3), pa.decimal128(20, 2)],
        "BYTE_STREAM_SPLIT": numbers + [pa.float32(), pa.float64(), pa.binary(3)],
    }.items():
        parquet(encoding, table_of(types), use_dictionary=False, column_encoding=encoding)

    every = table_of(shared)
    tags = pa.array([i % 3 % 2 for i in rows], pa.int8())
    every = every.append_column("union", pa.UnionArray.from_sparse(tags, [pa.array(rows), pa.array(map(str, rows))]))
    orc.write_table(every, f"{folder}/direct.orc", batch_size=100, stripe_size=1024)
    orc.write_table(every, f"{folder}/version11.orc", file_version="0.11", dictionary_key_size_threshold=1.0, compression="zlib")
    runs = pa.table({
        "patched": [rng.randrange(100) - 50 + (rng.random() < 0.02) * 2**40 for _ in range(3000)],
        "falling": sorted((rng.getrandbits(30) for _ in range(3000)), reverse=True),
        "repeats": [i // 5 - 300 for i in range(3000)],
        "widths": [rng.getrandbits(i // 48 + 1) for i in range(3000)],
        "text": [str(i % 7) for i in range(3000)]})
    for codec in ["snappy", "lz4", "zstd"]:
        orc.write_table(runs, f"{folder}/{codec}.orc", compression=codec, compression_strategy="compression", dictionary_key_size_threshold=0.5)


def write_long(folder):
    """One row group or stripe, long enough to be split. Every value follows from its row number, n."""
    n = pa.array(range(1, 600_001), pa.int64())
    some = pc.if_else(pc.equal(pc.bit_wise_and(n, 7), 3), None, n)
    table = pa.table({
        "n": n, "some": some, "text": some.cast(pa.string()), "few": pc.bit_wise_and(some, 15).cast(pa.string()),
        "odd": pc.bit_wise_and(some, 1).cast(pa.bool_()), "double": some.cast(pa.float64()),
        "decimal": some.cast(pa.decimal128(19, 0)), "time": some.cast(pa.timestamp("us"))})
    pq.write_table(table, f"{folder}/long.parquet", max_rows_per_page=70_001)
    for codec in ["uncompressed", "zstd"]:
        orc.write_table(table, f"{folder}/{codec}.orc", compression=codec, dictionary_key_size_threshold=0.1, row_index_stride=10_001)


def write_fixtures(folder):
    bad_text = pa.array([b"ok", None, b"caf\xe9", b"ok"]).view(pa.string())
    tables = {
        "nested": pa.table({
            "list": pa.array([[[1, None], []], None, [], [None, [2**63 - 1]]], pa.list_(pa.list_(pa.int64()))),
            "map": pa.array([[(1, 'a"')], [], None, [(2, None), (3, "é")]], pa.map_(pa.int32(), pa.string())),
            "struct": pa.array([{"d": Decimal("1" * 28 + ".10"), "f": 0.1}, {"f": math.inf}, {}, None],
                               pa.struct({"d": pa.decimal128(30, 2), "f": pa.float32()}))}),
        "nanos": pa.table({"whole": pa.array([1000, None, -1000], pa.timestamp("ns")), "finer": pa.array([0, 1000, -1], pa.timestamp("ns"))}),
        "faults": pa.table({"text": bad_text, "day": pa.array([0, 1, 2, 3_000_000], pa.date32()),
                            "list": pa.ListArray.from_arrays([0, 0, 1, 1, 1], bad_text.slice(2))})}
    for name, table in tables.items():
        pq.write_table(table, f"{folder}/{name}.parquet", store_schema=False, compression="none", use_deprecated_int96_timestamps=True)
        orc.write_table(table, f"{folder}/{name}.orc", file_version="0.11" if name == "nested" else "0.12")
    pq.write_table(table_of([pa.int64(), pa.string(), pa.float32()], 40), f"{folder}/delta.parquet", store_schema=False,
                   compression="none", use_dictionary=False, data_page_version="2.0",
                   column_encoding={"c0": "DELTA_BINARY_PACKED", "c1": "DELTA_BYTE_ARRAY", "c2": "BYTE_STREAM_SPLIT"})


if sys.argv[1] == "check":
    sys.exit("\n".join(filter(None, map(check, sys.argv[2:]))) or 0)
{"write": write, "write-long": write_long, "write-fixtures": write_fixtures}[sys.argv[1]](sys.argv[2])
