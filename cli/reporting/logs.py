"""Logging to standard error, as text or as JSON lines."""

import json
import logging
import sys
from datetime import UTC, datetime

# These libraries log every retry of a transient error. Funicular reports an error itself if it persists.
_SUPPRESSED_LOGGERS = ("faust", "mode", "aiokafka", "kafka", "asyncio", "jgo")


class _CurrentStderrHandler(logging.StreamHandler):
    """A handler that looks up `sys.stderr` for each record, because the progress display replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage().strip(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def set_up_logging(verbose: bool = False, as_json: bool = False) -> None:
    handler = _CurrentStderrHandler()
    if as_json:
        handler.setFormatter(_JsonFormatter())
    text_format = "%(asctime)s %(name)s: %(message)s" if verbose else "%(message)s"
    logging.basicConfig(level=logging.WARNING, format=text_format, handlers=[handler], force=True)
    logging.captureWarnings(as_json)
    logging.getLogger("funicular").setLevel(logging.DEBUG if verbose else logging.INFO)
    for name in _SUPPRESSED_LOGGERS:
        logging.getLogger(name).setLevel(logging.WARNING if verbose else logging.CRITICAL + 1)
    # The admin client warns that it cannot decode Faust's group metadata, which Funicular does not use.
    logging.getLogger("kafka.admin").setLevel(logging.ERROR)
