"""The variables, people, objects and colours that replace the name placeholders of a wording."""

from random import Random

_PEOPLE = ("Ava", "Ben", "Chloe", "Dev", "Elena", "Farid", "Grace", "Hiro", "Imani", "Jonas", "Kofi", "Lena", "Mateo")
_OBJECTS = ("stickers", "marbles", "stamps", "shells", "pencils", "cards", "beads", "coins", "apples", "buttons")
_COLOURS = ("red", "blue", "green", "yellow", "white", "black")
_CHOICES_BY_PLACEHOLDER = {"who": _PEOPLE, "things": _OBJECTS, "f": "fgh", "angle": (r"\theta", r"\alpha", r"\beta")}


class NamePool:
    """Allocates the variable and vertex names of one problem, so that no two of its questions use the same name."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self._letters = ["n", "m", "k", "c", "d", "N"]
        self._variable_pairs = ["xy", "ab", "uv", "pq"]
        self._vertex_groups = ["ABCD", "PQRS", "EFGH"]

    def allocate_letter(self) -> str:
        return self._pop_name(self._letters)

    def allocate_variable_pair(self) -> str:
        return self._pop_name(self._variable_pairs)

    def allocate_vertices(self) -> str:
        return self._pop_name(self._vertex_groups)

    def _pop_name(self, names: list[str]) -> str:
        """Remove and return one of the first three `names`, which are the most conventional."""
        return names.pop(self.rng.randrange(min(3, len(names))))


class QuestionNames(dict[str, str]):
    """The names of one question by placeholder. Each is sampled on first access."""

    def __init__(self, pool: NamePool) -> None:
        self._pool = pool

    def __missing__(self, placeholder: str) -> str:
        pool = self._pool
        if placeholder == "j":
            self[placeholder] = pool.allocate_letter()
        elif placeholder in ("x", "y"):
            self.update(zip("xy", pool.allocate_variable_pair(), strict=True))
        elif placeholder in ("A", "B", "C", "D"):
            self.update(zip("ABCD", pool.allocate_vertices(), strict=True))
        elif placeholder in ("red", "blue"):
            self.update(zip(("red", "blue"), pool.rng.sample(_COLOURS, 2), strict=True))
        else:
            self[placeholder] = pool.rng.choice(_CHOICES_BY_PLACEHOLDER[placeholder])
        return self[placeholder]
