import time

import pytest

from funicular.cli.dashboard.typesetting import typeset_answer, typeset_text


def walk_tree(tree):
    yield tree
    _, _, children = tree
    for child in children:
        if not isinstance(child, str):
            yield from walk_tree(child)


@pytest.mark.parametrize(
    "text",
    [
        "A pen costs $3 and a pad costs $12.",
        "She pays $40-$15=$25.",
        "It comes to $4*2=$<<4*2=8>>8, then $<<8+1=9>>9 less $.50.",
        "Tickets are 5$ + 6$ = 11$.",
        "Pears are $2 each and plums cost 3$.",
        "Prices run $5/$6/$7, or $8, $ 9 and $1,000.",
        "He has $ 20 and spends $ 5 of it.",
    ],
)
def test_currency_amounts_remain_prose(text):
    assert typeset_text(text) == [("prose", text, None)]


@pytest.mark.parametrize(
    ("text", "expected_formulas"),
    [
        ("Solve $2x + 1 = 7$ for $x$.", ["$2x + 1 = 7$", "$x$"]),
        ("As $2y = 8,$ it is $4.$", ["$2y = 8,$", "$4.$"]),
        ("It costs $5, and $n$ cost $5n$ in all.", ["$n$", "$5n$"]),
        (r"Take $ a^2 $, $3$ and $1, 2, \ldots, n$.", ["$ a^2 $", "$3$", r"$1, 2, \ldots, n$"]),
        (r"It is $4 \text{ long miles}$ or $\$5$.", [r"$4 \text{ long miles}$", r"$\$5$"]),
        (r"So \(a\), \[b\] and $$c$$.", [r"\(a\)", r"\[b\]", "$$c$$"]),
        (r"Thus \boxed{\frac{1}{2}}.", [r"\boxed{\frac{1}{2}}"]),
        (r"\begin{align*} a &= 1 \\ b &= 2 \end{align*}", [r"\begin{align*} a &= 1 \\ b &= 2 \end{align*}"]),
        ("Run `echo $a $b$` or\n```sh\nx=$y$z\n```", []),
    ],
)
def test_formulas_become_maths_segments(text, expected_formulas):
    segments = typeset_text(text)
    assert [segment.text for segment in segments if segment.kind == "maths"] == expected_formulas
    assert "`" in text or "".join(segment.text for segment in segments) == text


def test_answer_is_typeset_without_delimiters():
    [segment] = typeset_answer(r"\frac{3}{4}")
    assert "mfrac" in [tag for tag, _, _ in walk_tree(segment.tree)]
    assert typeset_answer("1,080") == [("prose", "1,080", None)]


def test_only_unary_minus_is_marked_as_prefix():
    [segment] = typeset_text("$(-1, 3-2)$")
    forms = [attributes.get("form") for _, attributes, children in walk_tree(segment.tree) if children == ["−"]]
    assert forms == ["prefix", None]


@pytest.mark.parametrize(("latex", "expected_symbol"), [(r"\not=", "≠"), (r"\not <", "≮"), (r"\not|", "∤")])
def test_negation_is_one_operator(latex, expected_symbol):
    [segment] = typeset_text(f"$a {latex} b$")
    assert [children for tag, _, children in walk_tree(segment.tree) if tag in ("mo", "mtext")] == [[expected_symbol]]


@pytest.mark.parametrize(
    ("environments", "expected_classes"),
    [
        (["bmatrix", "pmatrix"], ["matrix", "bracket", "bracket", "matrix", "parenthesis", "parenthesis"]),
        (["vmatrix", "vmatrix"], ["matrix", "single-bar", "single-bar"] * 2),
        (["cases"], ["matrix", "brace"]),
        (["matrix"], []),
    ],
)
def test_matrix_is_grouped_with_its_delimiters(environments, expected_classes):
    [segment] = typeset_text("$" + "".join(rf"\begin{{{name}}} 1 \\ 2 \end{{{name}}}" for name in environments) + "$")
    classes = [attributes["class"] for _, attributes, _ in walk_tree(segment.tree) if "class" in attributes]
    assert classes == expected_classes


def test_link_style_and_size_attributes_are_removed():
    latex = r"$\href{javascript:a}{x} \style{position:fixed}{y} \color{white}{z} \hspace{900em} \text{<b>}$"
    [segment] = typeset_text(latex)
    assert {name for _, attributes, _ in walk_tree(segment.tree) for name in attributes} == {"display"}
    assert ("mtext", {}, ["<b>"]) in walk_tree(segment.tree)


@pytest.mark.parametrize("text", [r"$\left( x$", "$x^$", r"$\def\a{\a\a}\a$", "$" + "{" * 500 + "x" + "}" * 500 + "$"])
def test_invalid_or_unsafe_formula_remains_prose(text):
    assert typeset_text(text) == [("prose", text, None)]


@pytest.mark.parametrize("delimiter", [r"\[", r"\(", "$", "$1 ", "$x$ ", "`", r"\boxed{", r"\begin{cases}", "\\", "{"])
def test_repeated_opening_delimiters_take_under_one_second(delimiter):
    started_at = time.process_time()
    assert typeset_text(delimiter * (100_000 // len(delimiter)))
    assert time.process_time() - started_at < 1
