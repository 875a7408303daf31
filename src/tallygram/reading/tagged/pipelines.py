"""Finding and loading spaCy's pipelines. Nothing is ever downloaded."""

from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from tallygram.core.errors import InputError, OptionError, first_line, listing, require
from tallygram.core.options import spell


def installed_pipelines() -> list[str]:
    """The names of the pipelines that are installed as packages. This does not import spaCy."""
    return sorted({point.name for point in entry_points(group="spacy_models")})


def how_to_tag() -> str:
    """The way out, for a message about text that has no tags."""
    if installed := installed_pipelines():
        choices = " or ".join(spell("tagger", name) for name in installed[:3])
        return f"tag it with a pipeline for its language, such as {choices}"
    return (
        "install the tagging extra, run python -m spacy download en_core_web_sm (for English), "
        f"and give {spell('tagger', 'en_core_web_sm')}"
    )


def find_pipeline(given: str) -> str | Path:
    """An installed pipeline's name, or else its folder."""
    require("spacy", "tagging")
    if given in (installed := installed_pipelines()):
        return given
    folder = Path(given).expanduser().resolve()
    # A pipeline's package keeps its files one folder down.
    found = [*folder.glob("config.cfg")] or [*folder.glob("*/config.cfg")]
    if len(found) == 1:
        return found[0].parent
    if given.isidentifier() and not folder.exists():
        others = f", or choose from {listing(installed)}" if installed else ""
        raise OptionError(f"The pipeline {given} is not installed; run python -m spacy download {given}{others}.")
    raise OptionError(f"{given} is not the folder of one spaCy pipeline; name the one that holds its config.cfg.")


@lru_cache(maxsize=1)
def load_pipeline(found: str | Path) -> Any:
    try:
        # Named entities are no layer of ours, and are slow to find.
        return require("spacy", "tagging").load(found, exclude=["ner"])
    except Exception as error:
        raise InputError(f"spaCy cannot load the pipeline {found} ({first_line(error)}); install it again.") from error
