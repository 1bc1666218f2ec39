from dataclasses import fields

import pytest

from funicular.streams.runtime.services import Services
from funicular.streams.runtime.stage_loader import bind_services, load_stage_class
from funicular.streams.stages.base import Stage
from funicular.streams.topology import STAGES

SERVICE_TYPES = {field.name: field.type for field in fields(Services)}
SERVICES = Services(**{name: f"the {name} service" for name in SERVICE_TYPES})


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.name)
def test_constructor_parameters_match_services_in_name_and_type(stage):
    stage_class = load_stage_class(stage)
    assert issubclass(stage_class, Stage)
    parameter_types = dict(getattr(stage_class.__init__, "__annotations__", {}))
    parameter_types.pop("return", None)
    assert parameter_types == {name: SERVICE_TYPES[name] for name in parameter_types}


def test_stage_receives_only_services_that_it_names():
    class LakeStage:
        def __init__(self, lake):
            self.lake = lake

    assert bind_services(LakeStage, SERVICES)().lake == "the lake service"


def test_unknown_constructor_parameter_is_reported_with_valid_names():
    class MisspelledStage:
        def __init__(self, lakes):
            pass

    with pytest.raises(TypeError, match=r"'lakes' of MisspelledStage .* choose from settings, lake,"):
        bind_services(MisspelledStage, SERVICES)
