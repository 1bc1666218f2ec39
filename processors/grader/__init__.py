"""The maths grader: extracts the final answer of a response and compares it with the reference by meaning.

The subpackages are `extraction` (response to answer text), `parsing` (answer text to typed values), `comparison`
(typed values to a verdict) and `evaluation` (arithmetic on expression trees).

Terms: the *reference* is the expected answer. A *response* is the model's whole output, and its *reply* is the part
after the reasoning. A *box* is a LaTeX `boxed` command. The *request* is the sentence of a question that says what to
find. An *exercise* is a question that is not a word problem. A *given* number is one that the question states.

Every public function is thread-safe and fork-safe, has a CPU time limit, and never executes its input.
"""

from .grading import acompare, agrade, compare, final_answer, grade
from .rewards import reward, score_math_completion

__all__ = ["acompare", "agrade", "compare", "final_answer", "grade", "reward", "score_math_completion"]
