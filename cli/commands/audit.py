"""`funicular audit`: account for every seed and event, and exit 1 if a row is lost, duplicated or orphaned."""

import argparse

import msgspec

from ...infra.kafka.cluster import connect_cluster
from ...streams.operations.audit import run_audit
from ..config.flags import add_location_flags
from ..config.home import open_existing_lake
from ..config.loading import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    lake = open_existing_lake(settings)
    with connect_cluster(settings) as cluster:
        report = run_audit(lake, cluster)
    if args.json:
        print(msgspec.json.encode(report).decode())
    else:
        print("Accepted seeds, and the requests that Kafka still retains:")
        for location, count in report.accounted.items():
            print(f"  {location:<14}{count:>12,}")
        for fault in report.faults:
            print(f"FAULT: {fault.count:,} {fault.kind}, such as {', '.join(fault.examples)}")
        if not report.faults:
            print("Nothing is lost, duplicated or orphaned.")
    return 1 if report.faults else 0
