"""Writes types.parquet with pyarrow: two rows of each column type, in two row groups."""

from datetime import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

table = pa.table({
    "uint32": pa.array([4_000_000_000, 1], pa.uint32()),
    "uint64": pa.array([2**63 + 2**11, 1], pa.uint64()),
    "int8": pa.array([-128, None], pa.int8()),
    "float16": pa.array(np.array([-1.5, 2**-24], np.float16)),
    "float32": pa.array([0.25, -1], pa.float32()),
    "decimal": pa.array([Decimal("-2.27"), Decimal("1000.5")], pa.decimal128(20, 2)),
    "bool": [True, False],
    "text": ["near critical", None],
    "time": [datetime(2026, 3, 1), None],
    "list": [[1, -1], [-1, -1]],
    "bytes": pa.array([b"\x00\xff", b"ab"], pa.binary(2)),
})
pq.write_table(table, "types.parquet", row_group_size=1, compression="lz4", use_dictionary=False, store_schema=False,
               use_byte_stream_split=["float32"], use_deprecated_int96_timestamps=True, write_statistics=False)
