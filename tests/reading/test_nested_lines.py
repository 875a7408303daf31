import json
import random

from tallygram.reading.tables.json_records import _at_once, line_values, table_of

SCALARS = [None, 1, 2.5, True, "a", "007", "[b]", "é\ud83d", 12345678901234567890]


def test_polars_reads_nested_records_as_the_plain_way_does():
    pick, quick = random.Random(1), 0

    def maker(depth):
        kind, values = pick.random(), pick.sample(SCALARS, 2)
        if kind < 0.35 and depth < 3:
            inner = {name: maker(depth + 1) for name in pick.sample("abc", 2)}
            return lambda: {name: make() for name, make in inner.items() if pick.random() < 0.8}
        if kind < 0.5:
            return lambda: pick.choices(values, k=pick.randrange(3))
        if kind < 0.65 and depth < 3:
            one, other = maker(depth + 1), maker(depth + 1)
            return lambda: pick.choice([one(), other(), [one()]])
        return lambda: pick.choice(values)

    for _ in range(400):
        makers = [maker(0), maker(0)]
        data = "\n".join(json.dumps({"x": makers[0](), "y": makers[1](), "text": "t"}) for _ in range(4)).encode()
        if (table := _at_once(data)) is not None:
            assert table.to_dict(as_series=False) == table_of(line_values(data)[0], None).to_dict(as_series=False), data
            quick += 1
    assert quick > 50
