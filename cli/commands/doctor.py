"""`funicular doctor`: check the models, the GPUs, Kafka and the lake concurrently, and say what to change."""

import argparse
import asyncio
import json
from collections.abc import Awaitable

from ...infra.models.manager import build_backend_config
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import ROLES, Settings
from ..config.flags import add_location_flags, add_setting_flag
from ..config.loading import load_settings
from ..doctor.gpus import check_gpus
from ..doctor.models import check_model, split_servers
from ..doctor.result import CheckResult, CheckStatus
from ..doctor.storage import check_kafka, check_lake


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_flag(parser, "--student", "student.model", "SPEC")
    add_setting_flag(parser, "--teacher", "teacher.model", "SPEC")
    parser.add_argument("--start", action="store_true", help="Install, download and start models to check them")
    parser.add_argument("--json", action="store_true", help="Print one JSON object per check")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    statuses = asyncio.run(_run_checks(load_settings(args), args.start, args.json))
    return 1 if CheckStatus.FAILED in statuses else 0


async def _run_checks(settings: Settings, start_models: bool, as_json: bool) -> list[CheckStatus]:
    checks: list[tuple[str, Awaitable[CheckResult]]] = [
        (name, asyncio.to_thread(check, settings))
        for name, check in (("lake", check_lake), ("kafka", check_kafka), ("gpus", check_gpus))
    ]
    for spec in dict.fromkeys(spec for role in ROLES if (spec := settings.resolve_role(role).spec)):
        for config in split_servers(build_backend_config(settings, spec)):
            checks.append((",".join(config.roles), check_model(config, start_models)))
    return await asyncio.gather(*(_report_check(name, check, as_json) for name, check in checks))


async def _report_check(name: str, check: Awaitable[CheckResult], as_json: bool) -> CheckStatus:
    """Print the result as soon as `check` finishes, so that a slow check does not delay the others."""
    try:
        status, message = await check
    except (UserError, ServiceUnavailableError, OSError) as error:
        status, message = CheckStatus.FAILED, str(error)
    record = {"check": name, "status": status, "message": message}
    print(json.dumps(record) if as_json else f"{status:<8} {name}: {message}", flush=True)
    return status
