"""The subprocess that compares expression trees with sympy. It receives trees, so sympy never parses any text."""

import os
import pickle
import signal
import sys
from fractions import Fraction
from typing import Any

import sympy

from ....schemas.outcomes import Verdict
from ..parsing.expression import Expression, Node
from ..parsing.normalization import TRIGONOMETRIC_FUNCTIONS
from ..verdicts import CORRECT, UNKNOWN, WRONG
from .rational import MAX_BITS, count_bits

_EXIT_CODES = {CORRECT: 10, WRONG: 11, UNKNOWN: 12}
_EXPONENT_STRIDE = 4099  # `_build_power` substitutes one symbol for each prime raised to this power
_SYMPY_FUNCTION_NAMES = "sinh cosh tanh ln floor gcd lcm factorial factorial2 binomial"
_OPERATIONS: dict[str, Any] = {
    name: getattr(sympy, name) for name in (*TRIGONOMETRIC_FUNCTIONS, *_SYMPY_FUNCTION_NAMES.split())
}
_OPERATIONS |= {"arc" + name: getattr(sympy, "a" + name) for name in TRIGONOMETRIC_FUNCTIONS}
_OPERATIONS |= {
    "pi": lambda: sympy.pi,
    "e": lambda: sympy.E,
    "i": lambda: sympy.I,
    "infinity": lambda: sympy.oo,
    "add": sympy.Add,
    "mul": sympy.Mul,
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "min": sympy.Min,
    "max": sympy.Max,
    "f": sympy.Function("f"),
    "g": sympy.Function("g"),
    "sum": lambda body, *limits: sympy.summation(body, limits),
    "prod": lambda body, *limits: sympy.product(body, limits),
    "integral": lambda body, *limits: sympy.integrate(body, limits),
}


def _convert_to_sympy(tree: Expression) -> Any:
    if isinstance(tree, Fraction):
        return sympy.Rational(tree.numerator, tree.denominator)
    if isinstance(tree, str):
        return sympy.Symbol(tree, real=True)
    arguments = [_convert_to_sympy(argument) for argument in tree.args]
    return _build_power(*arguments) if tree.op == "pow" else _OPERATIONS[tree.op](*arguments)


def _build_power(base: Any, exponent: Any) -> Any:
    """Return `base**exponent`. Above `MAX_BITS`, powers of primes become symbols, which cancel without evaluation."""
    if not (base.is_Rational and exponent.is_Integer and base > 0):
        return base**exponent
    if (count_bits(Fraction(base.p, base.q)) - 1) * abs(exponent) <= MAX_BITS:
        return base**exponent
    multiplicities: Any = sympy.factorrat(base)
    factors = []
    for prime, multiplicity in multiplicities.items():
        quotient, remainder = divmod(int(multiplicity * exponent), _EXPONENT_STRIDE)
        symbol = sympy.Symbol(f"{prime}^{_EXPONENT_STRIDE}", positive=True)
        factors.append(symbol**quotient * sympy.Integer(prime) ** remainder)
    return sympy.Mul(*factors)


def _compare_trees(left_tree: Expression, right_tree: Expression) -> Verdict:
    left, right = _convert_to_sympy(left_tree), _convert_to_sympy(right_tree)
    if left.has(sympy.nan, sympy.zoo) or right.has(sympy.nan, sympy.zoo):
        return UNKNOWN
    if left == right or (difference := sympy.expand(left - right)) == 0:
        return CORRECT
    # A symbol from `_build_power` stands for a constant, so a difference that contains one may still be zero.
    if any(symbol.is_positive for symbol in difference.free_symbols):
        return UNKNOWN
    if not difference.is_Rational:
        difference = sympy.simplify(difference)
    if difference == 0:
        return CORRECT
    is_nonzero = difference.is_zero is False or (difference.free_symbols and difference.is_polynomial())
    return WRONG if is_nonzero else UNKNOWN


def _preload_modules() -> None:
    """Trigger the imports that sympy defers until first use, so that they count toward no request's CPU time."""
    arguments = ("x", "x", Fraction(0), Fraction(1))
    _compare_trees(Node("sum", arguments), Node("add", (Node("integral", arguments), Node("sin", ("x",)))))


def _compare_in_fork(left: Expression, right: Expression, cpu_seconds: float) -> tuple[Verdict, float]:
    """Return the verdict and the CPU time used. A timeout kills only the fork, so sympy stays loaded."""
    if (pid := os.fork()) == 0:
        verdict = UNKNOWN
        try:
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # SIGPROF ends the process even inside a C call
            verdict = _compare_trees(left, right)
        finally:  # sympy can raise any type of exception
            os._exit(_EXIT_CODES[verdict])
    _, status, usage = os.wait4(pid, 0)
    exit_code = os.waitstatus_to_exitcode(status)
    verdict = next((verdict for verdict, code in _EXIT_CODES.items() if code == exit_code), UNKNOWN)
    return verdict, usage.ru_utime + usage.ru_stime


def _serve_requests() -> None:
    for signal_number in (signal.SIGINT, signal.SIGPIPE, signal.SIGPROF, signal.SIGCHLD):
        signal.signal(signal_number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    _preload_modules()
    while True:
        try:
            request = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        print(*_compare_in_fork(*request), flush=True)


if __name__ == "__main__":
    _serve_requests()
