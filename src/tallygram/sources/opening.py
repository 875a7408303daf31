"""`read` and `tokenize`, and the one step by which every function opens its source."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any, Unpack

from tallygram.core.errors import InputError
from tallygram.core.old_formats import FIRST_RULES
from tallygram.core.options import check_names
from tallygram.metadata.row_labels import Places
from tallygram.reading.corpus import Corpus
from tallygram.reading.options import ReadingOptions, ReadOptions
from tallygram.reading.source_kinds import corpus_of, spread
from tallygram.reading.tagged.objects import with_spacy_read
from tallygram.sources.index_files import index_paths
from tallygram.sources.options import Source, SourceOptions, TextOptions
from tallygram.sources.stem_language import check_stem_language
from tallygram.tokens.index import index_settings, open_index, stored_documents, stored_places
from tallygram.tokens.rules.options import TokenOptions
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_corpus
from tallygram.tokens.tokens import Tokens

_DEFAULT_SETTINGS = TokenSettings()
# The reading options that `second_source` never hands on, and those that it hands on only if they fit.
_OF_ONE_SOURCE = {"where", "meta", "name_fields"}
_OF_ONE_LAYOUT = {"text", "header", "input_format", "select", "each", "sheet", "labels"}


def read(*sources: Source, **options: Unpack[ReadingOptions]) -> Corpus:
    """Read files, folders, globs, tables, strings or a saved index.

    A lone string is a path if it names a file or looks like one; otherwise it is one document.
    In a list, `pathlib.Path` objects are files and strings are documents.

    Examples
    --------
    >>> read(["Tea.", "Milk."]).meta["document"].to_list()
    ['1', '2']
    """
    check_names("reading option", options, ReadingOptions.__annotations__)
    given = chain.from_iterable(map(spread, sources))
    texts = (_text_of(source, options.get("text")) for source in given)
    corpus = corpus_of(list(chain.from_iterable(texts)), ReadOptions(**options))
    corpus.given = options
    return corpus


def tokenize(
    source: Source,
    settings: TokenSettings | None = None,
    *,
    keep_text: bool = True,
    **options: Unpack[TextOptions],
) -> Tokens:
    """Turn anything that `read` takes into tokens.

    Tokens and saved indexes come back as they are, unless an option differs from theirs; then their
    text is tokenised again with that change. ``settings`` are another `Tokens`' or a model's, to start from.
    ``keep_text`` keeps the text and each token's place in it, which concordances and indexes need.

    Examples
    --------
    >>> tokenize(["We’ll go. Dr. Vale won't!"]).to_lists("sentence")
    [["we'll", 'go'], ['dr', 'vale', "won't"]]
    """
    found, wanted = open_source(source, {"settings": settings, **options}, keep_text=keep_text)
    return _tokenized(found, wanted, options, keep_text=keep_text)


def _tokenized(found: Tokens | Corpus, wanted: TokenSettings, options: Mapping[str, Any], *, keep_text: bool) -> Tokens:
    if not isinstance(found, Tokens):
        found = tokenize_corpus(found, wanted, keep_text=keep_text)
        check_stem_language(found, options)
    return found


def as_tokens(source: Source, **options: Unpack[SourceOptions]) -> Tokens:
    """`tokenize` for an analysis that has no use for the original text."""
    return tokenize(source, keep_text=False, **options)


def as_corpus(source: Source, **options: Unpack[ReadingOptions]) -> Corpus:
    """`read`, unless the source is a corpus that has been given these very options."""
    if isinstance(source, Corpus) and all(source.given.get(name) is value for name, value in options.items()):
        return source
    return read(source, **options)


def open_source(source: Any, options: Mapping[str, Any], *, keep_text: bool) -> tuple[Tokens | Corpus, TokenSettings]:
    """The settings to use, and either tokens that have them already or the corpus to tokenise."""
    source, token_options = apply_reading(source, options)
    wanted = (token_options.pop("settings", None) or source_settings(source)).changed(**token_options)
    if isinstance(source, Tokens) and wanted == source.settings:
        return source, wanted
    if (indexes := index_paths(source)) and len(indexes) == 1 and wanted == source_settings(source):
        return Tokens.load(indexes[0], keep_text=keep_text), wanted
    return wanted.fitted(as_corpus(source)), wanted


def open_literally(source: Any, options: Mapping[str, Any], *, keep_text: bool = False) -> tuple[Any, TokenSettings]:
    """`open_source` for finding one text's wording in another, which needs the same words cut alike in both.

    So no word is dropped as rare, and a tagger's tokens are kept only if their tags or lemmas are asked for.
    """
    is_tagged = any("layers" in open_index(path) for path in index_paths(source))
    found, settings = open_source(source, {**options, "min_word_count": 1}, keep_text=keep_text or is_tagged)
    is_plain = isinstance(found, Tokens) and not any(batch.annotation for batch in found.original or ())
    if settings.layer != "word" or settings.tags or is_plain:
        return found, settings
    corpus = found.corpus if isinstance(found, Tokens) else found
    untagged = partial(replace, annotation=None)
    return Corpus([lambda *_: map(untagged, corpus.batches(parts=True))], ReadOptions()), settings


def literal_tokens(source: Any, options: Mapping[str, Any], *, keep_text: bool = False) -> Tokens:
    """The tokens of `open_literally`."""
    return _tokenized(*open_literally(source, options, keep_text=keep_text), options, keep_text=keep_text)


def apply_reading(source: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The source under the reading options among ``options``, and the other options.

    Tokens and indexes stay as they are where they can, so that they are not tokenised again.
    """
    reading: Any = {name: value for name, value in options.items() if name in ReadingOptions.__annotations__}
    others = {name: value for name, value in options.items() if name not in reading}
    indexes = index_paths(source)
    if reading.keys() == {"where"} and (isinstance(source, Tokens) or len(indexes) == 1):
        return (source if isinstance(source, Tokens) else Tokens.load(indexes[0])).where(reading["where"] or {}), others
    is_ready = not reading and (indexes or isinstance(source, Tokens))
    return source if is_ready else as_corpus(source, **reading), others


def with_places(source: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any], Places | None]:
    """The source and options to go on with, and the places in the input that its documents will prove to have."""
    if not options.get("where") and not places_in(source):
        return source, dict(options), None
    source, others = apply_reading(source, options)
    # A second source still needs the reading options, and `as_corpus` does not apply them to this one twice.
    return source, others if isinstance(source, Tokens) else dict(options), places_in(source)


def places_in(source: Any) -> Places | None:
    if isinstance(source, Tokens | Corpus):
        return source.places
    indexes = index_paths(source)
    return stored_places(open_index(indexes[0])) if len(indexes) == 1 else None


def source_settings(source: Any) -> TokenSettings:
    """The token settings that a source brings along: those of its indexes or tokens, or else the defaults."""
    if isinstance(source, Tokens):
        return source.settings
    if isinstance(source, Corpus):
        brought = source.token_settings
    else:
        brought = {str(path): index_settings(open_index(path)) for path in index_paths(source)}
    newest_name, newest = min(brought.items(), key=lambda item: _age(item[1]), default=("", _DEFAULT_SETTINGS))
    for name, settings in brought.items():
        # Nobody chose the rules that an earlier release lacked, so its index is cut again by those of the newest.
        lacking = (rule for rule, value in FIRST_RULES.items() if getattr(settings, rule) == value)
        renewed = {rule: getattr(newest, rule) for rule in lacking if _age(settings) > _age(newest)}
        if replace(settings, **renewed) != newest:
            raise InputError(f"{name} was made with other token options than {newest_name}; make them alike.")
    return newest


def _age(settings: TokenSettings) -> int:
    """How many of the word rules that no option can turn off were still to come."""
    return sum(not getattr(settings, rule) for rule in FIRST_RULES.keys() - TokenOptions.__annotations__)


def _text_of(source: Any, column: str | None) -> list[Any]:
    if isinstance(source, Tokens):
        return [source.corpus]
    indexes = {str(path): open_index(path) for path in index_paths(source)}
    stored = [
        Corpus.from_documents(stored_documents(i), {name: index_settings(i)}, stored_places(i))
        for name, i in indexes.items()
    ]
    return stored or [with_spacy_read(source, column)]


def second_source(source: Source, options: Mapping[str, Any]) -> Any:
    """A reference or a mystery text: read like the first source, whose filters and metadata do not apply to it.

    Nor do the options that say where in a file the text is, unless this source is laid out in the same way.
    """
    reading = {name: options[name] for name in ReadingOptions.__annotations__.keys() & options.keys() - _OF_ONE_SOURCE}
    if reading.keys() & _OF_ONE_LAYOUT:
        source, trial = tee(source) if isinstance(source, Iterator) else (source, source)
        if not _fits(trial, reading):
            reading = {name: value for name, value in reading.items() if name not in _OF_ONE_LAYOUT}
    return apply_reading(source, reading)[0]


def _fits(source: Source, reading: dict[str, Any]) -> bool:
    """Whether the source is still to be read, and its start can be read with these options."""
    if isinstance(source, Tokens | Corpus) or index_paths(source):
        return False
    try:
        corpus = read(source, **reading)
        # A pipe can be read only once, so it is taken on trust.
        is_pipe = not all(Path(file.path).is_file() for file in corpus.files)
        return is_pipe or any(len(batch) for batch in corpus.batches(parts=True))
    except InputError:
        return False
