"""Measure the CPU time and peak memory of reading each file format: python benchmarks/seed_files.py [--rows N]"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from deltalake import write_deltalake

# Each format is read in a separate process. VmHWM, unlike ru_maxrss, does not inherit the parent's peak.
READ_SCRIPT = """
import re, sys, time
from funicular.schemas.records import BadRow
from funicular.streams.operations.seed_loading import read_seeds
rows = sum(not isinstance(row, BadRow) for row in read_seeds(sys.argv[1]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(f"{rows:,} rows, {time.process_time():.0f} CPU s, peak {peak:.0f} MB")
"""


def write_files(directory, row_count):
    table = duckdb.connect(config={"threads": 1}).sql(
        "select 'Depot ' || md5(n::text) || ' holds ' || n || ' crates of pears. A lorry brings 7 more in the morning, "
        "and nothing leaves all day. How many crates does the depot hold in the evening?' as question, "
        "'It holds ' || n || ' + 7 = ' || (n + 7) || ' crates.' || chr(10) || '#### ' || (n + 7) as answer "
        f"from range({row_count}) numbers(n)"
    )
    table.to_csv(str(directory / "seeds.csv"))
    pq.write_table(table.to_arrow_table(), directory / "seeds.parquet", row_group_size=row_count)
    write_deltalake(directory / "delta", pq.read_table(directory / "seeds.parquet"))
    with open(directory / "seeds.jsonl", "w") as lines, open(directory / "seeds.json", "w") as array:
        separator = "["
        for batch in pq.ParquetFile(directory / "seeds.parquet").iter_batches():
            for row in map(json.dumps, batch.to_pylist()):
                lines.write(row + "\n")
                array.write(separator + row)
                separator = ","
        array.write("]")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name), parser.parse_args().rows)
        for path in sorted(Path(name).iterdir()):
            print(path.name, end=": ", flush=True)
            subprocess.run([sys.executable, "-c", READ_SCRIPT, path], check=True)
