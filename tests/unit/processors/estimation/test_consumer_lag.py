from random import Random

from funicular.processors.estimation.consumer_lag import ConsumerLag


def test_finished_events_stay_in_the_lag_behind_an_unfinished_one_of_their_stage():
    lag = ConsumerLag(partition_count=1, rng=Random(0))
    first, second, _ = (lag.add_event("verify.teacher") for _ in range(3))
    lag.finish_event(lag.add_event("up.teacher"))
    lag.finish_event(second)
    assert lag.compute_lag() == 3
    lag.finish_event(first)
    assert lag.compute_lag() == 1
