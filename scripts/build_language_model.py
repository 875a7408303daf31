"""Build the built-in language identifier with the code that `tallygram lang train` uses.

    python scripts/build_language_model.py DATA/langid

``train/`` in that folder and the `wordfreq` package give the words. ``dev/`` gives no word and no letter: it only
sets the calibration. The sources are credited in src/tallygram/langid/languages.NOTICE.
"""

import argparse
from pathlib import Path

from language_calibration import calibrated, calibration_texts, development_sets
from language_sources import blended, read_sources, with_loans

from tallygram.core.running.threads import thread_map
from tallygram.langid.identifier import BUILT_IN, LanguageIdentifier
from tallygram.langid.tables import DEFAULT_ORDER
from tallygram.langid.training.table_building import build_tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds train/ and dev/")
    parser.add_argument("-o", "--output", type=Path, default=BUILT_IN)
    options = parser.parse_args()
    sets = development_sets(options.data / "dev")
    # A language with no development text is calibrated on its Declaration of Human Rights, and not trained on it.
    tested, declarations = set(sets["label"]), sorted(options.data.glob("train/udhr/*.xz"))
    held_back = [path for path in declarations if path.name.partition(".")[0] not in tested]
    sources = read_sources(options.data / "train", held_back)
    own = dict(zip(sources, thread_map(blended, sources.values()), strict=True))
    labels, tables = build_tables(with_loans(own), DEFAULT_ORDER)
    sizes = {label: len(words) for label, words in own.items()}
    calibration = calibrated(labels, tables, sizes, calibration_texts(sets, held_back))
    LanguageIdentifier(labels, tables, calibration).save(options.output)
    print(f"Saved {len(labels)} languages to {options.output}: {options.output.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
