"""Values, objects, exceptions and patches pass correctly between the program's instance and the tests' instance."""

import pytest

from funicular.processors.code import run_tests
from funicular.schemas.outcomes import Verdict
from funicular.schemas.protocols import ExitStatus, Suite
from support.sandbox import VECTOR_PROGRAM

# (correct program, tests)
USAGE_PATTERNS = {
    "operators": (VECTOR_PROGRAM, "assert Vector(3, 4) - Vector(1, 1) == Vector(2, 3) != Vector(0, 0) * 2"),
    "class": (
        """
class Stack:
    '''LIFO'''
    created = 0
    def __init__(self, items=None):
        self.items = [] if items is None else items
        Stack.created += 1
    def push(self, item): self.items.append(item)
    def __len__(self): return len(self.items)
    def __repr__(self): return f"Stack({self.items})"
    top = property(lambda self: self.items[-1])
    @classmethod
    def of(cls, *items): return cls(list(items))
""",
        """
import copy
items = [1]
stack = Stack(items)
stack.push(2)
assert items == [1, 2] and stack.items is items and stack.top == 2
items.append(3)
assert len(stack) == 3 and repr(stack) == "Stack([1, 2, 3])" and not Stack()
assert isinstance(Stack.of(1), Stack) and type(stack) is Stack and Stack.created == 3 and Stack.__doc__ == "LIFO"
duplicate = copy.deepcopy(stack)
stack.items = []
assert len(duplicate) == 3 and len(stack) == 0 and not hasattr(stack, "missing") and stack != None
assert vars(stack) == {"items": []}
""",
    ),
    "subclass in the tests": (
        """
import abc
class Shape(abc.ABC):
    def __init__(self, name): self.name = name
    @abc.abstractmethod
    def area(self): ...
    def describe(self): return f"{self.name} {self.area()}"
""",
        """
class Square(Shape):
    def __init__(self, side):
        super().__init__("square")
        self.side = side
    def area(self): return self.side**2
    def describe(self): return super().describe() + "!"
assert Square(3).describe() == "square 9!" and isinstance(Square(1), Shape)
""",
    ),
    "generators": (
        """
def count():
    n = 0
    while True: n += (yield n) or 1
def chunks(items, size):
    from itertools import batched
    yield from batched(items, size)
""",
        """
import inspect, itertools
numbers = count()
assert inspect.isgenerator(numbers) and next(numbers) == 0 and numbers.send(5) == 5
assert list(itertools.islice(numbers, 2)) == [6, 7] and (2, 3) in chunks(range(4), 2)
assert list(chunks((n for n in range(3)), 2)) == [(0, 1), (2,)]
""",
    ),
    "callbacks": (
        """
import functools
def memoize(function):
    cache = {}
    @functools.wraps(function)
    def wrapper(n):
        if n not in cache: cache[n] = function(n)
        return cache[n]
    return wrapper
def sort_by(items, key): return sorted(items, key=key)
""",
        """
from unittest.mock import Mock
calls = []
@memoize
def fib(n):
    calls.append(n)
    return n if n < 2 else fib(n - 1) + fib(n - 2)
assert fib(30) == 832040 and len(calls) == 31 and fib.__name__ == "fib"
assert sort_by(["bb", "a"], len) == sort_by(["bb", "a"], key=str.lower) == ["a", "bb"]
spy = Mock(return_value=1)
assert memoize(spy)(4) == 1
spy.assert_called_once_with(4)
""",
    ),
    "exceptions": (
        """
import json
class Overdrawn(ValueError):
    def __init__(self, amount):
        super().__init__(f"short by {amount}")
        self.amount = amount
def withdraw(amount): raise Overdrawn(amount) from KeyError("account")
def call(function):
    try: return function()
    except LookupError as error: return error.args
parse = json.loads
""",
        """
import json, unittest
class Custom(KeyError): pass
def fail(): raise Custom("x")
class Errors(unittest.TestCase):
    def test_all(self):
        with self.assertRaisesRegex(Overdrawn, "short by 5") as caught: withdraw(5)
        self.assertEqual((caught.exception.amount, type(caught.exception.__cause__)), (5, KeyError))
        self.assertRaises(ValueError, withdraw, 1)
        self.assertRaises(json.JSONDecodeError, parse, "{")
        self.assertRaises(ZeroDivisionError, call, lambda: 1 / 0)
        self.assertEqual(call(fail), ("x",))
unittest.main()
""",
    ),
    "mutation": (
        """
def transpose(matrix):
    for i, row in enumerate(matrix):
        for j in range(i): row[j], matrix[j][i] = matrix[j][i], row[j]
    return matrix
def clear(*containers):
    for container in containers: container.clear()
""",
        """
from collections import Counter, deque
matrix = [[1, 2], [3, 4]]
row = matrix[0]
assert transpose(matrix) is matrix and row == [1, 3] and matrix[0] is row
containers = [{1: 2}, {1}, deque([1]), Counter("a"), bytearray(b"a")]
clear(*containers)
assert not any(containers)
""",
    ),
    "objects of the tests": (
        """
def reverse(node):
    previous = None
    while node: node.next, previous, node = previous, node, node.next
    return previous
""",
        """
class Node:
    def __init__(self, value, next=None): self.value, self.next = value, next
last = Node(2)
assert reverse(Node(1, last)) is last and last.next.value == 1 and last.next.next is None
""",
    ),
    "subclasses of data types": (
        """
import collections, dataclasses, enum
Pair = collections.namedtuple("Pair", "left right")
class Colour(enum.Enum): RED, BLUE = 1, 2
class Level(enum.IntEnum): LOW = 1
class Bag(list):
    def add(self, item): self.append(item)
@dataclasses.dataclass(frozen=True, order=True)
class Point:
    x: int
def index(*keys): return {key: [n] for n, key in enumerate(keys)}
""",
        """
assert Pair(1, 2) == (1, 2) and Pair(1, 2).right == 2 and isinstance(Pair(1, 2), tuple) and Level.LOW + 1 == 2
assert Colour(1) is Colour["RED"] is Colour.RED and [colour.name for colour in Colour] == ["RED", "BLUE"]
bag = Bag([1])
bag.add(2)
bag.append(3)
bag.add(4)
assert bag == [1, 2, 3, 4]
assert index(Point(1), Point(2), Point(1)) == {Point(1): [2], Point(2): [1]} and max(Point(1), Point(2)).x == 2
""",
    ),
    "library values": (
        "import re, sympy\ndef identity(value): return value\nfactor, search = sympy.factor, re.search",
        """
import collections, datetime, decimal, fractions, pathlib, re, sympy
x = sympy.Symbol("x", positive=True)
for value in [
    10**5000, -0.0, float("inf"), 1j, "\\ud800é", b"\\0", (1, (2,)), frozenset({1}), range(1, 9, 2), {(1, 2): {3}}, int,
    fractions.Fraction(1, 3), decimal.Decimal("1.10"), datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC),
    {1: 2}.keys(),
    datetime.timedelta(1), pathlib.Path("a"), sympy.sqrt(x) / 3 + sympy.pi, sympy.Float(0.1), sympy.Matrix([[1, x]]),
]:
    assert identity(value) == value and type(identity(value)) is type(value), value
assert identity(collections.defaultdict(list))[0] == [] and factor(2 * x + 2) == sympy.factor(2 * x + 2)
assert search("b+", "abb").group() == "bb" and isinstance(search("a", "a"), re.Match)
""",
    ),
    "streams and patches": (
        """
import random, time
def greet(): print("Hello,", input())
def roll(): return random.random()
def get_time(): return time.time()
""",
        """
import contextlib, io, random
from unittest.mock import patch
from solution import get_time
with contextlib.redirect_stdout(io.StringIO()) as output, patch("builtins.input", return_value="Ada"): greet()
assert output.getvalue() == "Hello, Ada\\n"
with patch("time.time", return_value=5): assert get_time() == 5
assert get_time() > 5
random.seed(3)
first = roll()
random.seed(3)
assert roll() == first
""",
    ),
}


@pytest.mark.parametrize("name", USAGE_PATTERNS)
async def test_correct_program_passes_across_instances(sandbox, name):
    program, tests = USAGE_PATTERNS[name]
    result = await sandbox.run_suite(program, Suite(tests))
    assert result.status is ExitStatus.OK, result.error
    assert await run_tests(program + "\n# a copy", tests, sandbox, reference=program) is Verdict.CORRECT


async def test_message_passing_does_not_consume_the_timeout(sandbox):
    result = await sandbox.run_suite("f = abs", Suite("for n in range(1500): assert f(n) == n"), timeout_s=0.25)
    assert result.status is ExitStatus.OK


@pytest.mark.parametrize("body", ["while True: pass", "bytearray(300 << 20)", "__import__('time').sleep(60)"])
async def test_limits_apply_to_the_program_under_test(sandbox, body):
    result = await sandbox.run_suite(f"def f():\n    {body}", Suite("f()"), timeout_s=0.2)
    assert result.status is ExitStatus.LIMIT
