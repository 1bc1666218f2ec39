"""A discrete-time simulation of the pipeline around the real flow control, with a paced student."""

import heapq
from collections import Counter
from random import Random

from funicular.processors.steering.flow_control import PipelineLoad, get_slot_count, get_student_capacity
from funicular.processors.steering.throughput import ThroughputEstimator
from funicular.schemas.settings import Settings
from funicular.schemas.statistics import PipelineStatistics

SLOT_COUNT = 256
TICKS_PER_S = 10
WARM_UP_S, DURATION_S = 15, 60


def simulate_utilisation(rejected_share, topic_latency_s, commit_interval_s):
    """Return the student's slot utilisation after warm-up, and the peak number of requests in flight.

    A request reaches the student or is rejected after `topic_latency_s`. A commit takes `commit_interval_s`.
    """
    rng, settings, estimator = Random(0), Settings(), ThroughputEstimator()
    slot_count, slot_free_times = get_slot_count(SLOT_COUNT, 1), [0.0] * SLOT_COUNT
    commit_ticks, latency_ticks = round(commit_interval_s * TICKS_PER_S), round(topic_latency_s * TICKS_PER_S)
    arrivals, replies = Counter(), Counter()  # by tick
    in_flight_count = peak_count = student_count = uncommitted_count = committing_count = busy_s = 0
    for tick in range(DURATION_S * TICKS_PER_S):
        now = tick / TICKS_PER_S
        for _ in range(arrivals[tick]):
            if rng.random() < rejected_share:
                uncommitted_count += 1
                continue
            start = max(now, slot_free_times[0])
            end = start + min(20, rng.lognormvariate(0, 1))
            heapq.heapreplace(slot_free_times, end)
            busy_s += max(0, min(end, DURATION_S) - max(start, WARM_UP_S))
            replies[int(end * TICKS_PER_S) + 1] += 1
            student_count += 1
        student_count -= replies[tick]
        uncommitted_count += replies[tick]
        if tick % commit_ticks == 0:
            if committing_count:
                estimator.record_commit(now, committing_count)
            in_flight_count -= committing_count
            committing_count, uncommitted_count = uncommitted_count, 0
        if tick % TICKS_PER_S == TICKS_PER_S // 2:
            estimator.record_lag(in_flight_count - student_count)
        load = PipelineLoad(
            statistics=PipelineStatistics(),
            student_slot_count=slot_count,
            teacher_slot_count=0,
            ranker_slot_count=0,
            exact_lag=in_flight_count,
            teacher_lag=0,
            exact_in_flight_count=in_flight_count,
            teacher_in_flight_count=0,
            in_transit_count=estimator.estimate_in_transit_count(now, slot_count),
        )
        request_count = get_student_capacity(settings, load)
        arrivals[tick + latency_ticks] += request_count
        in_flight_count += request_count
        peak_count = max(peak_count, in_flight_count)
    return busy_s / (SLOT_COUNT * (DURATION_S - WARM_UP_S)), peak_count
