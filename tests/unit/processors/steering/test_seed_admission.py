from funicular.processors.steering.seed_admission import SeedCredit, get_seed_share
from funicular.schemas.problem import Subject
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.schemas.statistics import PipelineStatistics


def test_seeds_get_their_share_of_requests():
    credit = SeedCredit()
    credit.add_credit(30, seed_share=0.25)
    assert credit.available_count == 10
    credit.spend_credit(4)
    assert credit.available_count == 6


def test_unspent_credit_is_capped():
    credit = SeedCredit()
    credit.add_credit(10_000, seed_share=0.5)
    credit.spend_credit(0)
    assert credit.available_count == 64


def test_order_for_subjects_gets_full_seed_share_from_the_start():
    statistics = PipelineStatistics()
    assert get_seed_share(Settings(rows=60), statistics) == 0
    settings = Settings(rows=60, order=OrderSettings(subjects=(Subject.GEOMETRY,)))
    assert get_seed_share(settings, statistics) == settings.steer.seed_share
