from funicular.processors.exact.word_problems.entities import find_people


def test_unknown_name_needs_two_pronouns_to_be_recognized():
    assert not find_people("Quilla had 4 jars. How many jars did he have?")
    people = find_people("Quilla had 4 jars. She sold 1. How many did she keep?")
    assert [person.pronoun for person in people] == ["she"]
