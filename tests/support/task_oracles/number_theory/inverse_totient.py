from math import gcd

MAX_COMPLEXITY = 4


def compute_answer(value, is_inverse):
    if not is_inverse:
        return sum(gcd(k, value) == 1 for k in range(1, value + 1))
    totients = list(range(6 * value))  # n / phi(n) < 6 for every n below 223,092,870
    for prime in range(2, len(totients)):
        if totients[prime] == prime:
            totients[prime::prime] = [totient - totient // prime for totient in totients[prime::prime]]
    return sum(n for n, totient in enumerate(totients) if totient == value)
