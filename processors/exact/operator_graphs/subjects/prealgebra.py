"""Operators for arithmetic, fractions, percentages, ratios and averages."""

import math

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, decreasing, increasing, literal, positive, require
from ..values import Number, are_coprime, divide, is_integer

operator = OperatorRegistry(Subject.PREALGEBRA)


@operator(
    0.05,
    (positive(1, 200), positive(1, 200)),
    "$@a + @b$",
    "[[the sum of @a and @b|the result of adding @a and @b]]",
    "What is @a plus @b?",
    "@who has @a @things and [[buys|finds|is given|gets]] @b more. >> the number of @things that @who has now",
    "One [[box|bag|jar]] holds @a @things and another holds @b. How many @things are there [[in all|altogether]]?",
    "the number that is @b [[more|greater]] than @a",
    "@who reads @a pages on [[Monday|Saturday]] and @b pages the next day. >> the total number of pages read",
    "$@a + @b = @value$",
    "the sum of @a and @b is @value",
    "@who has @a @things and [[buys|finds|is given]] @b more. >> @who now has @value @things",
    "One [[box|bag|jar]] holds @a @things and another holds @b. >> they hold @value @things [[in all|altogether]]",
)
def addition(a: Number, b: Number) -> Step:
    return Step(a + b, "Add the two numbers: $@a + @b = @value$.", is_suitable=(a > 1) & (b > 1))


@operator(
    0.08,
    (positive(3, 200), positive(2, 150)),
    "$@a - @b$",
    "What is @a minus @b?",
    "[[the result of subtracting @b from @a|the number that is @b less than @a]]",
    "@who has @a @things and [[gives away|loses|sells]] @b of them. >> the number of @things that @who has left",
    "A [[box|bag|jar]] holds @a @things, and @who takes out @b of them. How many [[are left|remain]] inside?",
    "@who has @a @things, and a friend has @b. How many more does @who have than the friend?",
    "$@a - @b = @value$",
    "subtracting @b from @a leaves @value",
    "@who has @a @things and [[gives away|loses|sells]] @b of them. >> @who has @value left",
)
def subtraction(a: Number, b: Number) -> Step:
    return Step(a - b, "Subtract: $@a - @b = @value$.", is_suitable=a > b)


@operator(
    0.12,
    (positive(2, 40), positive(2, 20)),
    r"$@a [[\times|\cdot]] @b$",
    "the product of @a and @b",
    "What is @a [[times|multiplied by]] @b?",
    "@who has @a [[bags|boxes|packs]] with @b @things in each. >> the total number of @things",
    "[[A hall|A classroom|A theatre]] has @a rows of @b [[chairs|seats]]. How many people can be seated?",
    "@who saves @a dollars [[a|each|every]] week for @b weeks. >> the amount saved in dollars",
    r"$@a [[\times|\cdot]] @b = @value$",
    "the product of @a and @b is @value",
    "@who has @a [[bags|boxes|packs]] with @b @things in each. >> there are @value @things [[in all|altogether]]",
    "@who saves @a dollars [[a|each|every]] week for @b weeks. >> @who saves @value dollars in all",
    harder_than=(addition, Strategy.DIMENSIONALITY),
)
def multiplication(a: Number, b: Number) -> Step:
    return Step(a * b, r"Multiply: $@a \times @b = @value$.")


@operator(
    0.16,
    (positive(6, 240), decreasing(2, 12)),
    r"$@a \div @b$",
    "the result of dividing @a by @b",
    "What is @a divided by @b?",
    "@who shares @a @things equally among @b [[friends|children|cousins]]. >> the number of @things that each gets",
    "@who packs @a @things into boxes of @b. How many boxes does @who fill?",
    r"$@a \div @b = @value$",
    "@a divided by @b is @value",
    "@who shares @a @things equally among @b [[friends|children|cousins]]. >> each of them gets @value",
    harder_than=(multiplication, Strategy.INVERSE),
)
def division(a: Number, b: Number) -> Step:
    return Step(divide(a, b), r"Divide: $@a \div @b = @value$.", is_suitable=is_integer(divide(a, b)))


@operator(
    0.3,
    (positive(2, 40), positive(2, 12), positive(2, 12)),
    r"$@c + @a [[\times|\cdot]] @b$",
    "the number that is @c more than the product of @a and @b",
    "@who has @c @things and buys @a packs, each holding @b @things. >> the number of @things that @who has now",
    r"$@c + @a [[\times|\cdot]] @b = @value$",
    "@who has @c @things and buys @a packs, each holding @b @things. >> @who now has @value @things",
    harder_than=(subtraction, Strategy.DIMENSIONALITY),
)
def order_of_operations(c: Number, a: Number, b: Number) -> Step:
    return Step(c + a * b, r"Multiply first: $@a \times @b = @part$. Then $@c + @part = @value$.", part=a * b)


@operator(
    0.35,
    (positive(1, 7), literal(2, 9), positive(6, 120)),
    r"$\frac{@numerator}{@denominator}$ of @n",
    r"$\frac{@numerator}{@denominator} \times @n$",
    r"@who has @n @things, and $\frac{@numerator}{@denominator}$ of them are @red. >> the number of @red @things",
    r"$\frac{@numerator}{@denominator}$ of @n is @value",
    r"@who has @n @things, and $\frac{@numerator}{@denominator}$ of them are @red. >> @who has @value @red ones",
    harder_than=(division, Strategy.DIMENSIONALITY),
)
def fraction_of(numerator: Number, denominator: int, n: Number) -> Step:
    part = divide(n, denominator)
    solution = (
        r"One part is $@n \div @denominator = @part$, "
        r"and we take @numerator of them: $@numerator \times @part = @value$."
    )
    return Step(
        numerator * part,
        solution,
        is_suitable=(numerator < denominator) & are_coprime(numerator, denominator) & is_integer(part),
        part=part,
    )


@operator(
    0.4,
    (positive(5, 95), positive(10, 400)),
    r"$@p\%$ of @n",
    r"A [[school|club|choir]] has @n members, and $@p\%$ of them [[wear glasses|own a bike]]. How many is that?",
    r"@who has @n @things and gives away $@p\%$ of them. >> the number of @things given away",
    r"$@p\%$ of @n is @value",
    r"@who has @n @things and gives away $@p\%$ of them. >> @who gives away exactly @value",
    harder_than=(fraction_of, Strategy.THEOREM_DISGUISE),
    examples=[(p, n) for n in range(10, 401, 10) for p in range(5, 96, 5) if p * n % 100 == 0 and n != 100],
)
def percent_of(p: Number, n: Number) -> Step:
    value = divide(p * n, 100)
    return Step(
        value, r"Per cent means out of 100, so take $\frac{@p}{100} \times @n = @value$.", is_suitable=is_integer(value)
    )


@operator(
    0.4,
    (positive(2, 60), positive(2, 60), positive(2, 60)),
    "the [[mean|average|arithmetic mean]] of @a, @b and @c",
    "@who scores @a, @b and @c points in three [[games|quizzes|rounds]]. >> @who's [[mean|average]] score",
    harder_than=(division, Strategy.DIMENSIONALITY),
)
def mean(a: Number, b: Number, c: Number) -> Step:
    value = divide(a + b + c, 3)
    solution = r"The total is $@a + @b + @c = @total$, so the mean is $@total \div 3 = @value$."
    return Step(value, solution, is_suitable=is_integer(value), total=a + b + c)


@operator(
    0.55,
    (positive(1, 7), literal(2, 12), positive(1, 7), literal(2, 12)),
    r"$\frac{@a}{@b} + \frac{@c}{@d}$",
    r"the sum of $\frac{@a}{@b}$ and $\frac{@c}{@d}$",
    r"@who [[walks|jogs|cycles]] $\frac{@a}{@b}$ of a mile and then another $\frac{@c}{@d}$ of a mile. "
    ">> the total distance in miles",
    r"$\frac{@a}{@b} + \frac{@c}{@d} = @value$",
    r"the sum of $\frac{@a}{@b}$ and $\frac{@c}{@d}$ is @value",
    harder_than=(addition, Strategy.ABSTRACTION),
)
def fraction_sum(a: Number, b: int, c: Number, d: int) -> Step:
    common_denominator = math.lcm(b, d)
    left, right = a * (common_denominator // b), c * (common_denominator // d)
    solution = (
        r"Over the common denominator @common, the sum is $\frac{@left}{@common} + \frac{@right}{@common} = @value$."
    )
    is_suitable = (a < b) & (c < d) & (b != d) & are_coprime(a, b) & are_coprime(c, d)
    return Step(
        divide(left + right, common_denominator),
        solution,
        is_suitable=is_suitable,
        common=common_denominator,
        left=left,
        right=right,
    )


@operator(
    0.6,
    (positive(1, 7), positive(2, 9), positive(10, 150)),
    "@who has @n @things, each @red or @blue. The ratio of @red to @blue is $@a : @b$. >> the number of @blue @things",
    "Two numbers are in the ratio $@a : @b$, and their sum is @n. >> the second number",
    "@who has @n @things, each @red or @blue. The ratio of @red to @blue is $@a : @b$. >> @value of them are @blue",
    "Two numbers are in the ratio $@a : @b$, and their sum is @n. >> the second number is @value",
    harder_than=(fraction_of, Strategy.THEOREM_DISGUISE),
)
def ratio_share(a: Number, b: Number, n: Number) -> Step:
    part = divide(n, a + b)
    solution = r"There are $@a + @b = @parts$ equal parts, each of size $@part$. We want $@b \times @part = @value$."
    return Step(
        b * part, solution, is_suitable=are_coprime(a, b) & is_integer(part) & (part > 1), parts=a + b, part=part
    )


@operator(
    0.8,
    (literal(3, 9), positive(10, 90), positive(11, 95)),
    "The [[mean|average]] of @n numbers is @old. When one more number is included, it becomes @new. "
    ">> the number that was included",
    "@who averages @old points over @n tests. >> the score on the next test that makes the average exactly @new",
    "The [[mean|average]] of @n numbers is @old. >> including the number @value changes it to @new",
    "@who averages @old points over @n tests. >> a score of @value on the next test makes the average exactly @new",
    harder_than=(mean, Strategy.INVERSE),
)
def missing_score(n: int, old: Number, new: Number) -> Step:
    old_total, new_total = n * old, (n + 1) * new
    solution = (
        r"The total goes from $@n \times @old = @before$ to $@count \times @new = @after$. "
        "The difference is $@after - @before = @value$."
    )
    is_suitable = (new_total - old_total > 0) & (new_total - old_total <= 100)
    return Step(
        new_total - old_total, solution, is_suitable=is_suitable, count=n + 1, before=old_total, after=new_total
    )


@operator(
    0.9,
    (positive(20, 500), positive(10, 60), positive(10, 60)),
    r"A [[coat|lamp|desk]] in @who's shop costs @n dollars. Its price is raised by $@p\%$, and the new "
    r"price is then cut by "
    r"$@q\%$. >> the final price in dollars",
    r"The number @n is increased by $@p\%$, and the result is decreased by $@q\%$. >> the final result",
    r"A price of @n dollars is raised by $@p\%$, and the new price is cut by $@q\%$. >> it ends at @value dollars",
    r"The number @n is increased by $@p\%$, and the result is decreased by $@q\%$. >> the final result is @value",
    harder_than=(percent_of, Strategy.DIMENSIONALITY),
    examples=[(n, p, q) for n in range(20, 501, 20) for p in (10, 20, 25, 50, 60) for q in (10, 20, 25, 30, 40)],
)
def successive_changes(n: Number, p: Number, q: Number) -> Step:
    raised_value = divide(n * (100 + p), 100)
    value = divide(raised_value * (100 - q), 100)
    solution = (
        r"The rise gives $@n \times \frac{@increased}{100} = @raised$. "
        r"The fall then gives $@raised \times \frac{@decreased}{100} = @value$."
    )
    return Step(
        value,
        solution,
        is_suitable=is_integer(raised_value) & is_integer(value),
        increased=100 + p,
        decreased=100 - q,
        raised=raised_value,
    )


@operator(
    1.1,
    (increasing(2, 30), increasing(3, 40)),
    "@who has one [[pump|hose]] that can fill a tank in @a hours, and another that can fill it in @b hours. "
    ">> the number of hours that they take to fill it together",
    "@who can paint a [[fence|room|shed]] in @a hours, and a friend can paint it in @b hours. "
    ">> the number of hours that they need when working together",
    "One [[pump|hose]] fills a tank in @a hours, and another in @b hours. >> together they take @value hours",
    harder_than=(fraction_sum, Strategy.THEOREM_DISGUISE),
)
def joint_work(a: Number, b: Number) -> Step:
    rate = divide(a + b, a * b)
    solution = (
        r"In an hour they do $\frac{1}{@a} + \frac{1}{@b} = @rate$ of the job. "
        "The time is the reciprocal of this rate, $@value$ hours."
    )
    return Step(divide(1, rate), solution, is_suitable=a != b and rate.numerator < 10, rate=rate)


@operator(
    1.4,
    (increasing(10, 60), increasing(12, 75)),
    "@who drives to [[a lake|the coast|a farm]] at @a miles per hour and returns by the same road at @b miles per "
    "hour. >> the average speed for the round trip in miles per hour",
    "@who's [[train|ferry|bus]] covers the first half of its route at @a km/h and the second half at @b km/h. "
    ">> its average speed over the whole route in km/h",
    "@who drives to town at @a km/h and back by the same road at @b km/h. >> the average speed is @value km/h",
    harder_than=(joint_work, Strategy.THEOREM_DISGUISE),
    examples=[(a, b) for b in range(12, 76) for a in range(10, min(b, 61)) if 2 * a * b % (a + b) == 0],
)
def average_speed(a: Number, b: Number) -> Step:
    distance = math.lcm(a, b)
    solution = (
        "The distance does not matter, so let each half be @distance. "
        "The halves take $@first + @second = @time$ hours, "
        r"so the average speed is $\frac{2 \cdot @distance}{@time} = @value$."
    )
    time = distance // a + distance // b
    return Step(
        divide(2 * distance, time),
        solution,
        is_suitable=time < 20,
        distance=distance,
        first=distance // a,
        second=distance // b,
        time=time,
    )


@operator(
    1.6,
    (positive(4, 60), positive(20, 90), literal(5, 60)),
    r"@who has @n litres of a solution that is $@p\%$ [[acid|antifreeze|alcohol]] by volume. "
    r">> the number of litres of pure water that must be added to dilute it to $@q\%$",
    r"@who has @n cups of a drink that is $@p\%$ juice. "
    r">> the number of cups of water that must be added to make it $@q\%$ juice",
    r"@who has @n cups of a drink that is $@p\%$ juice. >> adding @value cups of water makes it $@q\%$ juice",
    harder_than=(successive_changes, Strategy.INVERSE),
    examples=[(n, p, q) for n in range(4, 61, 2) for p in range(20, 91, 10) for q in range(10, min(p, 61), 5)],
)
def dilution(n: Number, p: Number, q: int) -> Step:
    require(p > q)
    total = divide(n * p, q)
    solution = (
        r"Water leaves the other ingredient unchanged, so $@p\%$ of @n equals $@q\%$ of the new volume. That volume is "
        r"$\frac{@p}{@q} \times @n = @total$, so the water added is $@total - @n = @value$."
    )
    return Step(total - n, solution, is_suitable=is_integer(total) & (total - n != 1), total=total)
