import json
import logging

from funicular.cli.reporting.logs import set_up_logging


def test_json_log_record_is_one_line_despite_control_characters(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    set_up_logging(as_json=True)
    logging.captureWarnings(False)
    logging.getLogger("funicular.test").error('a "%s"\nb', "\ud800\x1b", exc_info=ValueError("cause"))
    (line,) = capsys.readouterr().err.splitlines()
    entry = json.loads(line)
    assert (entry["level"], entry["message"]) == ("error", 'a "\ud800\x1b"\nb')
    assert entry["traceback"] == "ValueError: cause"
