"""Unknown `FUNICULAR_*` variables, and the upper limit of `kafka.partitions`."""

from argparse import Namespace

import pytest

from funicular.cli.config.loading import load_settings
from funicular.cli.config.variables import get_variable_name, read_variables
from funicular.client import feed_address
from funicular.schemas.errors import UserError
from funicular.schemas.settings import Settings
from funicular.schemas.settings.fields import get_setting_fields


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("variable", "hint"),
    [
        ("FUNICULAR_STUDNET", "FUNICULAR_STUDENT"),
        ("FUNICULAR_MAX_TOKEN", "FUNICULAR_MAX_TOKENS"),
        ("FUNICULAR_KAFKA_PARTITION", "FUNICULAR_KAFKA_PARTITIONS"),
        ("FUNICULAR_SOLVE__LEAD", "FUNICULAR_SOLVE_LEAD"),
        ("FUNICULAR_rows", "FUNICULAR_ROWS"),
        ("FUNICULAR_DASHBORD_TOKEN", "FUNICULAR_DASHBOARD_TOKEN"),
        ("FUNICULAR_FEED_TOKN", "FUNICULAR_FEED_TOKEN"),
        ("FUNICULAR_KAFKA_BOOTSTRAP_SERVERS", "funicular init"),
    ],
)
def test_mistyped_variable_is_an_error_that_omits_its_value(monkeypatch, variable, hint):
    monkeypatch.setenv(variable, "hunter2")
    with pytest.raises(UserError, match=f"{variable}; .*{hint}") as error:
        load_settings(Namespace())
    assert "hunter2" not in str(error.value)


def test_tokens_and_service_variables_are_accepted_silently(monkeypatch, caplog):
    assignments = """
        DASHBOARD_TOKEN=a TEACHER_API_KEY=a TEACHER_KEY=a HF_TOKEN=a KAFKA_PASSWORD=a STUDNET=
        SERVICE_HOST=10.0.0.1 SERVICE_PORT=80 SERVICE_PORT_METRICS=80 PORT=tcp://10.0.0.1:80 PORT_80_TCP_ADDR=10.0.0.1
        FEED_PORT=tcp://10.0.0.1:80 MONITORING_PORT=tcp://10.0.0.1:80 KAFKA_SERVICE_HOST=10.0.0.1
        KAFKA_PORT_9092_TCP=tcp://10.0.0.1:9092 NAME=/web/funicular 1_ENV_FUNICULAR_HOME=/data
    """
    for name, _, value in (assignment.partition("=") for assignment in assignments.split()):
        monkeypatch.setenv(f"FUNICULAR_{name}", value)
    monkeypatch.setenv(feed_address.URL_VARIABLE, "http://127.0.0.1:1")
    monkeypatch.setenv(feed_address.TOKEN_VARIABLE, "a")
    assert load_settings(Namespace()) == Settings()
    assert not caplog.records


def test_no_setting_is_classified_as_a_service_variable(monkeypatch):
    variables = {get_variable_name(name): "/1" for name in get_setting_fields()}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert read_variables() == variables


def test_variable_named_by_a_setting_is_accepted(monkeypatch):
    monkeypatch.setenv("FUNICULAR_TEACHER_AUTH", "a")
    settings = load_settings(Namespace(set=["teacher.api_key_env=FUNICULAR_TEACHER_AUTH"]))
    assert settings.teacher.api_key_env == "FUNICULAR_TEACHER_AUTH"


@pytest.mark.parametrize("variable", ["FUNICULAR_IMAGE", "FUNICULAR_VERSION"])
def test_unrelated_variable_is_a_warning(monkeypatch, caplog, variable):
    monkeypatch.setenv(variable, "1")
    assert load_settings(Namespace()) == Settings()
    assert variable in caplog.text


def test_partition_count_has_an_upper_limit():
    assert load_settings(Namespace(set=["kafka.partitions=1024"])).kafka.partitions == 1024
    with pytest.raises(UserError, match=r"kafka\.partitions = '1000000'.*1024"):
        load_settings(Namespace(set=["kafka.partitions=1000000"]))
