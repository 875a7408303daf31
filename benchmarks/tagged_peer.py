"""Times polars-corpus on some queries. It pins its own Polars, so `benchmarks.tagged` runs this in its environment."""

import json
import sys
import time

if __name__ == "__main__":
    import polars as pl
    import polars_corpus

    corpus, seconds, counts = pl.read_parquet(sys.argv[1]), [], []
    for query in json.loads(sys.argv[2]):
        # It has no `within`, but no match crosses a change in this column.
        unit = "sentence" if query.endswith(" within s") else "document"
        for _ in range(2):
            started = time.perf_counter()
            count = len(polars_corpus.search_cqp(corpus, query.removesuffix(" within s"), unit) or ())
            taken = time.perf_counter() - started
        seconds.append(taken)
        counts.append(count)
    print(json.dumps([seconds, counts]))
