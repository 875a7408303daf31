import random

from tallygram.core.strings import Strings


def test_lines_are_those_of_a_plain_split():
    generator = random.Random(0)
    for _ in range(200):
        texts = [
            "".join(generator.choices("aé\r\n\n", k=generator.randrange(9))) for _ in range(generator.randrange(5))
        ]
        lines, owners = Strings.from_texts(texts).split_lines()
        assert list(zip(owners, lines.to_list(), strict=True)) == [
            (owner, line)
            for owner, text in enumerate(texts)
            if text
            for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")
        ]
