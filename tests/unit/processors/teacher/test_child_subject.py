from msgspec.structs import replace

from funicular.schemas.problem import Subject
from harness.teacher import ERROR_FREE_TEACHER, SEED, create_request, create_teacher


async def test_child_inherits_its_parents_subject_only_if_that_subject_is_requested():
    teacher, parent = create_teacher(ERROR_FREE_TEACHER, None), replace(SEED, subject=Subject.ALGEBRA)
    for requested_subject, expected_subject in ((Subject.GEOMETRY, Subject.OTHER), (Subject.ALGEBRA, Subject.ALGEBRA)):
        child = await teacher.writer.write_child(
            replace(create_request("diversify", parent), subject=requested_subject)
        )
        assert child.subject is expected_subject
