"""Repeating decimals that are described in words, such as `0.83 with the 3 repeating`."""

import re

REPEATING_PHRASE = (
    r"(?:\.\.\.|…)?,? ?(?:\( ?)?(?:(?:with |where )?(?:the )?(?:digits? |block )?(\d+)(?:'?s)? (?:is |are )?)?"
    r"(?:repeat(?:ing|s|ed)|recurring|bar\b)(?: (?:forever|infinitely|indefinitely|decimal))?(?: ?\))?"
)
_REPEATING_DECIMAL = re.compile(rf"(\d*\.)(\d{{1,30}})(?:\.\.\.|…)? ?(%?){REPEATING_PHRASE}")
_ELLIPSIS = re.compile(
    r"(\.\d{0,30}?(\d{1,6}?)\2{2,30}|\.\d{1,30}(?=[.…]+ ?\(?re(?:peat|curr)))"
    r"(?:\.\.\.|…)(?: ?\(?re(?:peat|curr)\w+\)?)?"
)


def replace_ellipsis(text: str) -> str:
    """Rewrite `0.777...` in prose as `0.777 repeating`, so that its dots are not taken for the end of a sentence."""
    return _ELLIPSIS.sub(r"\1 repeating", text) if "..." in text or "…" in text else text


def expand_repeating_decimal(text: str) -> list[str]:
    r"""Return each interpretation of normalized `text`: `0.16 repeating` is `0.1\overline{6}` or `0.\overline{16}`."""
    if "." not in text or "§" not in text or not (match := _REPEATING_DECIMAL.search(text.replace("§", ""))):
        return [text]
    integer_part, digits, percent, stated_period = match.groups()
    repetition = re.search(r"(\d+?)\1+$", digits)
    periods = [stated_period] if stated_period else [repetition[1]] if repetition else [digits[-1], digits]
    indexes = [index for index, char in enumerate(text) if char != "§"]
    before, after = text[: indexes[match.start()]], text[indexes[match.end() - 1] + 1 :]
    return [
        f"{before}{integer_part}{digits.removesuffix(period)}\\overline{{{period}}}{percent}{after}"
        for period in periods
    ]
