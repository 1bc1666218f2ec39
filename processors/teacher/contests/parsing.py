"""Parses the writer's reply into a contest problem whose tests are still a draft."""

from ....schemas.contest import Case, ContestTests
from ....schemas.events import RewriteRequest
from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.problem import Engine, Problem
from ..reply_parsing import extract_code_section, extract_section
from .formatting import format_case

TIME_LIMIT_S = 1.0  # the prompt `write_contest` states it too

_REQUIRED_TAGS = ("program", "example_input", "example_output", "generator", "validator", "wrong")


def parse_contest_child(text: str, request: RewriteRequest) -> Problem | Rejection:
    """Return the child in the writer's reply `text`. Its tests are a draft, whose only case is the example."""
    sections = {tag: extract_code_section(text, tag) for tag in (*_REQUIRED_TAGS, "checker", "slow")}
    sections = {
        tag: "" if content.lower().strip(". ") == "none" and "example" not in tag else content
        for tag, content in sections.items()
    }
    sections["statement"] = extract_section(text, "statement")
    if missing_tags := [f"<{tag}>" for tag in ("statement", *_REQUIRED_TAGS) if not sections[tag]]:
        return Rejection(RejectionReason.MALFORMED, f"the teacher's reply has no {' or '.join(missing_tags)}")
    example = Case(sections["example_input"] + "\n", sections["example_output"] + "\n")
    draft = ContestTests(
        inputs=(example.input,),
        outputs=(example.output,),
        time_limit_s=TIME_LIMIT_S,
        checker=sections["checker"] or None,
        generator=sections["generator"],
        validator=sections["validator"],
        reference=sections["program"],
        wrong_programs=tuple(filter(None, (sections["wrong"], sections["slow"]))),
    )
    statement = f"{sections['statement']}\n\n{format_case(example, 'Example input', 'Example output')}"
    return request.parent.create_child(
        request.agent, Engine.MODEL, statement, sections["program"], tests=draft.encode()
    )
