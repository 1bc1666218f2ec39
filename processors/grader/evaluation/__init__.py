"""Evaluation of expression trees within a CPU time budget: by rational arithmetic, with mpmath, or with sympy."""
