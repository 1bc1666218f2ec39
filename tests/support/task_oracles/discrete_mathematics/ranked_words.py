"""Lists all the words in order."""

MAX_COMPLEXITY = 8


def list_words(digits, blocks, length, modulus):
    words = [""]
    for _ in range(length):
        words = [word + digit for word in words for digit in digits if not (word + digit).endswith(tuple(blocks))]
    return [word for word in words if int(word) % modulus == 0]


def compute_answer(digits, blocks, length, modulus, rank):
    return int(list_words(digits, blocks, length, modulus)[rank - 1])


def list_inverse_answers(digits, blocks, length, modulus, word):
    return [rank for rank, other in enumerate(list_words(digits, blocks, length, modulus), 1) if other == word]
