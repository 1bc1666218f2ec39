from fractions import Fraction

MAX_COMPLEXITY = 20


def compute_answer(pumps, volume, capacity):
    minute = 0
    while True:
        net_rate = sum(rate * (minute % (on_time + off_time) < on_time) for rate, on_time, off_time in pumps)
        if volume + net_rate >= capacity:
            return minute + Fraction(capacity - volume, net_rate)
        minute, volume = minute + 1, max(0, volume + net_rate)
