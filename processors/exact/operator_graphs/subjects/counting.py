"""Operators for counting and probability."""

from math import comb, factorial, lcm, perm

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, decreasing, increasing, literal, positive, require
from ..templates import format_list
from ..values import Number, divide

operator = OperatorRegistry(Subject.COUNTING_AND_PROBABILITY)


@operator(
    0.15,
    (positive(2, 60), positive(7, 200)),
    "the number of [[integers|whole numbers]] from @low to @high inclusive",
    "@who reads from the top of page @low to the bottom of page @high of a book. >> the total number of pages read",
    "How many [[integers|whole numbers]] are there from @low to @high, [[inclusive|counting both ends]]?",
    "The [[seats in a row|lockers in a hall]] are numbered consecutively from @low to @high. How many are there?",
    r"the number of integers $@x$ [[with|such that|that satisfy]] $@low \le @x \le @high$",
    r"How many [[numbers|terms]] are in the list $@low, @second, \ldots, @high$?",
    "@who reads from the top of page @low to the bottom of page @high of a book. >> @who reads @value pages",
    "The [[seats in a row|lockers in a hall]] are numbered from @low to @high. >> there are @value of them",
)
def count_range(low: Number, high: Number) -> Step:
    require(low <= high)
    solution = "Both ends count, so there are $@high - @low + 1 = @value$."
    return Step(high - low + 1, solution, is_suitable=high > low + 3, second=low + 1)


@operator(
    0.12,
    (positive(2, 12), positive(2, 15)),
    "@who has @a different shirts and @b different [[hats|ties]]. >> the number of ways to choose one of each",
    "@who may order any one of @a [[soups|salads]] with any one of @b [[sandwiches|drinks]]. "
    ">> the number of possible [[orders|lunches]]",
    "@who can take @a roads from home to town and @b roads from town to the [[beach|lake]]. "
    "How many routes lead there from home by way of town?",
)
def product_rule(a: Number, b: Number) -> Step:
    return Step(a * b, r"Any first choice goes with any second choice, so there are $@a \times @b = @value$ ways.")


@operator(
    0.35,
    (increasing(3, 8),),
    "the number of ways to arrange @n different [[books on a shelf|trophies in a row|photos in a line]]",
    "the number of orders in which @n [[runners can finish a race with no ties|different songs can each "
    "be played once]]",
    "$@n!$",
    "In how many ways can @n [[people|students|children]] [[stand in a line|sit in a row of @n chairs]]?",
    harder_than=(product_rule, Strategy.DIMENSIONALITY),
)
def arrangements(n: int) -> Step:
    solution = (
        r"The number of orders of @n things is $@n! = " + r" \cdot ".join(map(str, range(n, 0, -1))) + " = @value$."
    )
    return Step(factorial(n), solution)


@operator(
    0.5,
    (increasing(4, 20),),
    "the number of ways to award gold, silver and bronze medals to three of @n [[runners|swimmers|skaters]]",
    "A club has @n members. >> the number of ways to choose three different members as president, secretary "
    "and treasurer",
    harder_than=(product_rule, Strategy.DIMENSIONALITY),
)
def ordered_choice(n: int) -> Step:
    solution = r"Fill the three places in turn: $@n \cdot @second \cdot @third = @value$."
    return Step(perm(n, 3), solution, second=n - 1, third=n - 2)


@operator(
    0.5,
    (positive(4, 30),),
    "Each of @n people shakes hands once with each of the others. >> the number of handshakes",
    "In a league of @n teams, every two teams play each other once. >> the [[|total ]]number of games",
    "the number of chords that join two of @n given points on a circle",
    harder_than=(product_rule, Strategy.EDGE_CASES),
)
def pairs(n: Number) -> Step:
    solution = (
        r"Each is paired with $@others$ others, which counts every pair twice: $\frac{@n \cdot @others}{2} = @value$."
    )
    return Step(divide(n * (n - 1), 2), solution, others=n - 1)


@operator(
    0.65,
    (increasing(5, 16), literal(3, 6)),
    "the number of ways to choose a [[committee|team]] of @r from @n [[people|students]]",
    "the number of subsets of size @r in a set with @n elements",
    r"$\binom{@n}{@r}$",
    "In how many ways can @who pick @r of @n different [[books|toppings|postcards]], if the order does not matter?",
    harder_than=(pairs, Strategy.DIMENSIONALITY),
)
def combinations(n: int, r: int) -> Step:
    solution = r"The number of unordered choices is $\binom{@n}{@r} = \frac{@n!}{@r! \cdot @remaining!} = @value$."
    return Step(comb(n, r), solution, is_suitable=n > r + 1, remaining=n - r)


@operator(
    1.3,
    (increasing(4, 10), increasing(4, 10), literal(3, 4)),
    "A committee of @r is chosen from @a [[teachers|parents]] and @b students. "
    ">> the number of possible committees with at least one member from each group",
    harder_than=(combinations, Strategy.EDGE_CASES),
)
def mixed_committee(a: int, b: int, r: int) -> Step:
    solution = (
        "From all committees, remove those drawn from one group alone: "
        r"$\binom{@n}{@r} - \binom{@a}{@r} - \binom{@b}{@r} = @value$."
    )
    return Step(comb(a + b, r) - comb(a, r) - comb(b, r), solution, n=a + b)


@operator(
    1.1,
    (increasing(3, 9), increasing(3, 8)),
    "the number of paths from $(0, 0)$ to $(@a, @b)$ in which every step goes one unit right or one unit up",
    "the number of ways to arrange @a identical @red tiles and @b identical @blue tiles in a row",
    harder_than=(combinations, Strategy.THEOREM_DISGUISE),
)
def lattice_paths(a: int, b: int) -> Step:
    solution = r"Of the @n places in the sequence, choose the @a that are of the first kind: $\binom{@n}{@a} = @value$."
    return Step(comb(a + b, a), solution, n=a + b)


@operator(
    1.7,
    (positive(4, 9), positive(4, 8), positive(1, 5), positive(1, 5)),
    "A path from $(0, 0)$ to $(@a, @b)$ is made of unit steps to the right or up. "
    ">> the number of such paths that avoid the point $(@c, @d)$",
    harder_than=(lattice_paths, Strategy.EDGE_CASES),
)
def blocked_paths(a: int, b: int, c: int, d: int) -> Step:
    require(c < a, d < b)
    total, prefix_count, suffix_count = comb(a + b, a), comb(c + d, c), comb(a + b - c - d, a - c)
    solution = (
        r"There are $\binom{@n}{@a} = @total$ paths in all. "
        "There are @prefixes ways to reach $(@c, @d)$ and @suffixes ways to go on from it, "
        r"so $@total - @prefixes \cdot @suffixes = @value$ paths avoid it."
    )
    return Step(
        total - prefix_count * suffix_count,
        solution,
        n=a + b,
        total=total,
        prefixes=prefix_count,
        suffixes=suffix_count,
    )


@operator(
    1.4,
    (increasing(6, 25), literal(3, 5)),
    "the number of ways to share @n identical [[sweets|coins|pencils]] among @r children so that each "
    "gets at least one",
    "the number of ordered lists of @r positive integers whose sum is @n",
    harder_than=(lattice_paths, Strategy.THEOREM_DISGUISE),
)
def stars_and_bars(n: int, r: int) -> Step:
    solution = r"Lay out @n units in a row, and cut at @cuts of the @gaps gaps: $\binom{@gaps}{@cuts} = @value$."
    return Step(comb(n - 1, r - 1), solution, is_suitable=n > r + 1, gaps=n - 1, cuts=r - 1)


@operator(
    2.05,
    (positive(10, 22), literal(4, 5), positive(5, 10)),
    "the number of ordered lists of @r positive integers, none greater than @cap, whose sum is @n",
    "the number of ways to share @n identical coins among @r children so that each gets at least 1 and at most @cap",
    harder_than=(stars_and_bars, Strategy.EDGE_CASES),
)
def bounded_sums(n: int, r: int, cap: int) -> Step:
    require(cap + r <= n < 2 * cap + r)
    solution = (
        r"With no upper limit, stars and bars gives $\binom{@gaps}{@cuts}$. At most one part can exceed @cap. "
        r"There are "
        r"@r choices for it, and taking @cap from it leaves $\binom{@reduced}{@cuts}$ possibilities. "
        r"So the count is $@total - @r \cdot @excess = @value$."
    )
    total, over_cap_count = comb(n - 1, r - 1), comb(n - cap - 1, r - 1)
    return Step(
        total - r * over_cap_count,
        solution,
        gaps=n - 1,
        cuts=r - 1,
        reduced=n - cap - 1,
        total=total,
        excess=over_cap_count,
    )


@operator(
    1.75,
    (increasing(9, 24), literal(3, 5)),
    r"the number of subsets of $\{1, 2, \ldots, @n\}$ that have @r elements, no two of them consecutive",
    "the number of ways to choose @r of @n chairs in a row so that no two chosen chairs are adjacent",
    harder_than=(stars_and_bars, Strategy.DIMENSIONALITY),
)
def spaced_choice(n: int, r: int) -> Step:
    solution = (
        r"The @unchosen that are not chosen make @gaps gaps, counting both ends, and each chosen one takes a "
        r"different gap: "
        r"$\binom{@gaps}{@r} = @value$."
    )
    return Step(comb(n - r + 1, r), solution, is_suitable=n > 2 * r, unchosen=n - r, gaps=n - r + 1)


@operator(
    2.4,
    (increasing(9, 24), literal(3, 5)),
    "the number of ways to choose @r of @n numbered seats around a round table so that no two of them are adjacent",
    "the number of sets of @r vertices of a convex @n-gon in which no two vertices are adjacent",
    harder_than=(spaced_choice, Strategy.EDGE_CASES),
)
def spaced_choice_on_circle(n: int, r: int) -> Step:
    solution = (
        r"Fix one place. If it is not chosen, we choose @r from a row of @row with no two adjacent, in "
        r"$\binom{@a}{@r}$ "
        r"ways. If it is, its neighbours are out, and we choose @fewer from a row of @short, in $\binom{@b}{@fewer}$ "
        "ways. The total is $@value$."
    )
    value = comb(n - r, r) + comb(n - r - 1, r - 1)
    return Step(value, solution, is_suitable=n > 2 * r, row=n - 1, short=n - 3, a=n - r, b=n - r - 1, fewer=r - 1)


@operator(
    2.1,
    (increasing(6, 14),),
    "the number of sequences of @n coin flips that never show three heads in a row",
    "the number of strings of @n letters, each A or B, that do not contain AAA",
    harder_than=(lattice_paths, Strategy.STATE_EXPLOSION),
)
def run_free_strings(n: int) -> Step:
    counts = [2, 4, 7]
    while len(counts) < n:
        counts.append(sum(counts[-3:]))
    solution = (
        "A valid sequence opens with 0, 1 or 2 of the restricted symbol, then the other symbol, then any valid "
        "sequence. So each count is the sum of the previous three. For lengths 1 to @n the counts are @counts."
    )
    return Step(counts[-1], solution, counts=format_list(counts))


@operator(
    0.95,
    (positive(30, 500), positive(2, 7), positive(3, 12)),
    "the number of positive integers up to and including @n that are divisible by @a or @b",
    "How many of the integers from 1 to @n are multiples of at least one of @a and @b?",
    harder_than=(count_range, Strategy.DIMENSIONALITY),
)
def inclusion_exclusion(n: int, a: int, b: int) -> Step:
    multiple = lcm(a, b)
    solution = (
        "Add the counts of the multiples of @a and of @b, and take away the multiples of @multiple, which were counted "
        "twice: $@first + @second - @overlap = @value$."
    )
    template_values = {"multiple": multiple, "first": n // a, "second": n // b, "overlap": n // multiple}
    return Step(n // a + n // b - n // multiple, solution, is_suitable=a < b < multiple <= n, **template_values)


@operator(
    0.25,
    (increasing(2, 15), decreasing(2, 15)),
    "A [[bag|jar|box]] holds @a @red and @b @blue [[marbles|balls|beads]], and one is drawn at random. "
    ">> the probability that it is @red",
    "A fair spinner has @a @red sections and @b @blue sections, all of the same size. "
    ">> the probability of spinning @red",
    harder_than=(product_rule, Strategy.ABSTRACTION),
)
def single_draw(a: Number, b: Number) -> Step:
    solution = r"Of the @n equally likely outcomes, @a are @red, so the probability is $\frac{@a}{@n} = @value$."
    return Step(divide(a, a + b), solution, n=a + b)


@operator(
    1.0,
    (positive(2, 12), positive(2, 12)),
    "A [[bag|jar|drawer]] holds @a @red and @b @blue [[marbles|balls|socks]]. Two are drawn at random without "
    "replacement. >> the probability that they [[have the same colour|match in colour]]",
    harder_than=(single_draw, Strategy.DIMENSIONALITY),
)
def matching_draws(a: int, b: int) -> Step:
    matching_count, total = comb(a, 2) + comb(b, 2), comb(a + b, 2)
    solution = (
        r"Of the $\binom{@n}{2} = @total$ possible pairs, $\binom{@a}{2} + \binom{@b}{2} = @matching$ match. "
        "The probability is $@value$."
    )
    return Step(divide(matching_count, total), solution, n=a + b, total=total, matching=matching_count)


@operator(
    0.7,
    (literal(4, 12), positive(4, 20)),
    "Two fair dice, each with faces numbered 1 to @faces, are rolled. >> the probability of a total of @total",
    "Two integers from 1 to @faces are chosen independently and uniformly at random. "
    ">> the probability that they add up to @total",
    harder_than=(single_draw, Strategy.STATE_EXPLOSION),
)
def dice_total(faces: int, total: int) -> Step:
    low, high = max(1, total - faces), min(faces, total - 1)
    require(low < high)
    solution = (
        "The first number can be anything from @low to @high, and it fixes the second. "
        "That is @ways of the @outcomes equally likely outcomes, so the probability is $@value$."
    )
    favourable_count = high - low + 1
    return Step(
        divide(favourable_count, faces**2),
        solution,
        is_suitable=faces % 2 == 0,
        low=low,
        high=high,
        ways=favourable_count,
        outcomes=faces**2,
    )


@operator(
    2.2,
    (increasing(3, 15), increasing(3, 15)),
    "A row of @a @red and @b @blue [[tiles|cards|flags]] is put in a uniformly random order. "
    ">> the expected number of adjacent pairs that differ in colour",
    harder_than=(matching_draws, Strategy.THEOREM_DISGUISE),
)
def expected_changes(a: Number, b: Number) -> Step:
    solution = (
        r"Each of the @gaps adjacent pairs differs with probability $\frac{2 \cdot @a \cdot @b}{@n \cdot @gaps}$. "
        r"By linearity of expectation, the expected number is $\frac{2 \cdot @a \cdot @b}{@n} = @value$."
    )
    return Step(divide(2 * a * b, a + b), solution, n=a + b, gaps=a + b - 1)
