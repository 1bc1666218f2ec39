"""Word-level patterns and stemming, shared by question analysis, extraction and comparison."""

import re


def compile_phrases(*alternatives: str, before: str = r"\b", after: str = r"\b") -> re.Pattern[str]:
    """Compile a case-insensitive pattern that matches `before`, then any of `alternatives`, then `after`."""
    return re.compile(f"{before}(?:{'|'.join(alternatives)}){after}", re.I)


NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
FUNCTION_WORD = compile_phrases(
    "is|are|was|were|has|have|had|do|does|did|will|can|who|whose|which|what|how|there|he|she|it|they",
    "the|an?|each|to|of|on|in|at|for|if|so|then|and|but|therefore|thus|answer|winner",
)


def get_content_words(text: str) -> set[str]:
    """Return the stems of the words of `text`, except function words."""
    return {get_stem(word) for word in re.findall(r"\w{2,}", text) if not FUNCTION_WORD.fullmatch(word)}


def get_stem(word: str) -> str:
    return re.sub(r"(?<=..)(?:ings?|ies|es|s|e|y)$", "", word.lower())
