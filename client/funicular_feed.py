"""The verifiers plug-in `funicular-feed`. The wheel installs it as a top-level module, as verifiers requires."""

from verifiers.v1.harnesses.null import NullHarness  # the default: the bash harness would give the model a shell

from funicular.client.verifiers import FeedTaskset

__all__ = ["FeedTaskset", "NullHarness"]
