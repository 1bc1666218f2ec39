import asyncio
from collections import Counter

import pytest

from funicular.cli.dashboard.rejects import find_removal
from funicular.cli.dashboard.review import ReviewRequest, ReviewService
from funicular.infra.lake.queries.reviews import read_reviews
from funicular.processors.calibration import Calibration
from funicular.processors.statistics import compute_wilson_interval
from funicular.schemas.problem import Evidence
from support.lake import write_problems
from support.rows import create_child, create_seed


@pytest.fixture
def service(lake):
    return ReviewService(lake)


def record_verdict(service, problem, verdict, sampled=True, **fields):
    service.record_review(ReviewRequest(problem.id, verdict, sampled, **fields))


def test_sample_balances_strata_and_is_deterministic(lake, service):
    seeds = [create_seed(number) for number in range(3)]
    derived_problems = [create_child(seeds[0], number=number) for number in range(600)]
    constructed_problems = [
        create_child(seeds[1], number=number, evidence=Evidence.CONSTRUCTED) for number in range(40)
    ]
    write_problems(lake, *seeds, *derived_problems, *constructed_problems)
    sample = service.sample_problems()
    assert sorted(Counter(row["evidence"] for row in sample).values()) == [3, 8, 9]
    assert sample == ReviewService(lake).sample_problems()

    derived_problems.sort(key=lambda problem: problem.id)
    for problem in derived_problems[:5]:
        record_verdict(service, problem, "accept")
    sample = service.sample_problems()
    assert Counter(row["evidence"] for row in sample) == {"given": 3, "constructed": 11, "derived": 6}
    expected_ids = [problem.id for problem in derived_problems[5:11]]
    assert [row["id"] for row in sample if row["evidence"] == "derived"] == expected_ids

    sample = service.sample_problems([("exact", "derived", derived_problems[400].id)])
    expected_ids = [problem.id for problem in derived_problems[401:407]]
    assert [row["id"] for row in sample if row["evidence"] == "derived"] == expected_ids


def test_precision_counts_each_sampled_problem_once(lake, service):
    root = create_seed()
    children = [create_child(root, number=number) for number in range(5)]
    write_problems(lake, root, *children)
    for problem in (children[0], children[0], children[1]):
        record_verdict(service, problem, "accept")
    record_verdict(service, children[2], "relevel", level=3)
    record_verdict(service, children[3], "reject")
    record_verdict(service, children[4], "reject", sampled=False)  # never sampled, so it does not count
    record_verdict(service, children[1], "reject", sampled=False)  # sampled earlier, so it counts
    seed_stratum, exact_stratum = service.compute_metrics()["precision"]
    assert (seed_stratum["judged"], seed_stratum["interval"]) == (0, None)
    assert (exact_stratum["engine"], exact_stratum["evidence"]) == ("exact", "derived")
    assert (exact_stratum["right"], exact_stratum["judged"]) == (2, 4)


def test_wilson_interval_matches_reference_values():
    assert compute_wilson_interval(20, 20) == pytest.approx((0.8389, 1), abs=1e-4)
    assert (compute_wilson_interval(0, 3)[0], compute_wilson_interval(3, 3)[1]) == (0, 1)
    assert compute_wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_review_stores_the_uncorrected_difficulty(lake, service):
    first_seed, second_seed = create_seed(0), create_seed(1)
    write_problems(lake, first_seed, second_seed)
    record_verdict(service, first_seed, "relevel", level=4)
    corrected_seed = Calibration(read_reviews(lake)).apply_correction(create_seed(2))
    write_problems(lake, corrected_seed)
    record_verdict(service, corrected_seed, "accept")
    record_verdict(service, second_seed, "accept")
    assert corrected_seed.difficulty > 0.5
    assert [review.difficulty for review in read_reviews(lake)] == pytest.approx([0.5] * 3, abs=0.001)


def test_rejected_family_is_hidden_before_its_rows_are_deleted(lake, service):
    root, other_seed = create_seed(0), create_seed(1)
    write_problems(lake, root, create_child(root), other_seed)
    record_verdict(service, root, "reject")
    assert [row["id"] for row in service.sample_problems()] == [other_seed.id]
    with pytest.raises(LookupError):
        record_verdict(service, create_child(root), "accept")
    with pytest.raises(LookupError):
        service.remove_reviews(root.id)
    assert find_removal(lake, create_child(root).id, service.get_reviews())["review"].problem_id == root.id
    with pytest.raises(LookupError):
        find_removal(lake, other_seed.id, service.get_reviews())


def test_removed_verdicts_leave_precision_calibration_and_the_sample_as_before(lake, service):
    seeds = [create_seed(number) for number in range(3)]
    write_problems(lake, *seeds)
    record_verdict(service, seeds[0], "accept")
    expected_state = service.compute_metrics(), service.sample_problems()
    record_verdict(service, seeds[1], "accept")
    record_verdict(service, seeds[1], "relevel", level=4)
    assert service.compute_metrics()["corrections"]
    service.remove_reviews(seeds[1].id)
    assert (service.compute_metrics(), service.sample_problems()) == expected_state


async def test_pending_withdrawal_is_completed_at_start_and_is_permanent(lake, service, open_client):
    root, other_seed = create_seed(0), create_seed(1)
    write_problems(lake, root, create_child(root), other_seed)
    record_verdict(service, root, "reject")
    await open_client()
    async with asyncio.timeout(30):
        while len(lake.read_arrow("problems")) != 1:
            await asyncio.sleep(0.1)
    write_problems(lake, root, create_child(create_child(root)))
    assert list(lake.read_values("problems", ["id"])) == [(other_seed.id,)]


@pytest.mark.parametrize(
    ("fields", "expected_status"),
    [
        ({"verdict": "relevel"}, 400),
        ({"verdict": "relevel", "level": 11}, 400),
        ({"level": 2}, 400),
        ({"sampled": False}, 400),
        ({"problem_id": "' OR ''='"}, 400),
        ({"note": "a" * 40_000}, 413),
        ({"problem_id": "0" * 32}, 404),
    ],
)
async def test_invalid_review_is_rejected(lake, open_client, fields, expected_status):
    write_problems(lake, create_seed())
    body = {"problem_id": create_seed().id, "verdict": "accept", "sampled": True} | fields
    client = await open_client()
    assert (await client.post("/api/reviews", json=body)).status == expected_status
    assert read_reviews(lake) == []
