"""The form of a view: a control for each declared option, with the choices that the open corpus has."""

from collections.abc import Mapping
from dataclasses import replace

from tallygram.analyses.app_view import View
from tallygram.analyses.columns import Given
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import HIDING
from tallygram.charts.wording import short_names
from tallygram.core.errors import TallygramError
from tallygram.core.options import Parameter, Speller, Takes
from tallygram.langid.names import language_name
from tallygram.metadata.fields import group_names, groups
from tallygram.tokens.rules.languages import stop_list_codes
from tallygram.web.controls import Control, text_option
from tallygram.web.opening import fields
from tallygram.web.opening.corpus import OpenCorpus, Selection
from tallygram.web.opening.preview import by_label

_LAYER_NAMES = {"word": "Words", "lemma": "Lemmas", "pos": "Parts of speech", "tag": "Tags"}
_LAYER, _TAGS = text_option("layer", label="Count"), text_option("tags", label="Only the tags")
OWN_LANGUAGE = "own"
"""The choice of function words that follows the filters."""
_FIRST_CONTROLS = 4
_MOST_COLUMNS_OF_GROUPS = 300


def _is_settable(parameter: Parameter) -> bool:
    """No address may name a path, so free text is taken only for what has a label. The app sets ``top`` to page."""
    if parameter.option.takes in {Takes.INPUT, Takes.OUTPUT}:
        return False
    is_free_text = parameter.kind is str and not parameter.choices
    return parameter.option.label is not None or not (is_free_text or parameter.name == "top")


def controls_of(analysis: Analysis, selection: Selection, given: Mapping[str, str]) -> list[Control]:
    """Those without a label are not shown, but an address can set them."""
    made: dict[str, Control] = {}
    for parameter in filter(_is_settable, _in_form_order(analysis)):
        control = Control.of(parameter, analysis.view.starts.get(parameter.name, parameter.default))
        if parameter.option is HIDING:
            if selection.corpus.tokens.settings.unit != "word":
                continue
            control = _function_words(control, selection, given.get(control.name))
        elif parameter.option.takes is Takes.LAYER:
            control = _layers(control, selection.corpus)
        elif parameter.option.takes is Takes.FIELD:
            control = _fields(control, selection, analysis.view.grouping if parameter.name == "by" else None)
        elif parameter.option.takes is Takes.VALUE:
            by = made["by"]
            control = _values(control, selection, given.get("by") or by.start, is_first=by.resets is None)
            made["by"] = replace(by, resets=f"{by.resets or ''} {control.name}".strip())
        made[parameter.name] = control
    return list(made.values())


def _in_form_order(analysis: Analysis) -> list[Parameter]:
    """What is searched for comes first, then any groups that the view is about, then the rest as declared."""
    query = searched_for(analysis)

    def place(parameter: Parameter) -> int:
        if parameter.option.positional or parameter is query:
            return 0
        return 1 if analysis.view.grouping and (parameter.name == "by" or parameter.option.takes is Takes.VALUE) else 2

    return sorted(analysis.parameters, key=place)


def with_resets(controls: list[Control], view: View, settings: Given) -> list[Control]:
    """A control that shows only while it is set narrows one search to one row of a table, so a new search clears it."""
    names = [name for name, applies in view.applies.items() if settings[name] and not applies({**settings, name: None})]
    searches = {Takes.QUERY, Takes.FILE} if names else set()
    return [replace(one, resets=" ".join(names)) if one.parameter.option.takes in searches else one for one in controls]


def searched_for(analysis: Analysis) -> Parameter | None:
    return next((one for one in analysis.parameters if one.option.takes is Takes.QUERY), None)


def tucked_away(controls: list[Control], values: Mapping[str, str]) -> list[Control]:
    """The controls that go under "More settings": the later ones, as long as they are untouched."""
    later = [control for control in controls if control.label][_FIRST_CONTROLS:]
    later = [one for one in later if not one.is_prominent and values[one.name] == one.text_of(one.start)]
    return later if len(later) > 1 else []


def token_controls(analysis: Analysis, corpus: OpenCorpus) -> list[Control]:
    """The token options that a view offers: which layer to count and, of tagged text, which tags."""
    is_own = any(parameter.name == "layer" for parameter in analysis.parameters)
    if is_own or "layer" not in analysis.shared_options.__annotations__ or not corpus.layers:
        return []
    layer = _layers(Control.of(_LAYER, corpus.layers[0]), corpus)
    tags = Control(_TAGS, None, hint="such as NOUN")
    return [layer, tags] if corpus.is_tagged else [layer]


def speller(analysis: Analysis) -> Speller:
    """Has messages name options as the view's form does."""
    return by_label([_LAYER, _TAGS, *analysis.parameters])


def _layers(control: Control, corpus: OpenCorpus) -> Control:
    names = {layer: _LAYER_NAMES.get(layer, layer.capitalize()) for layer in corpus.layers}
    names |= {"lemma+pos": "Lemmas with parts of speech"} if "pos" in names else {}
    return control.offering(
        ({"": "As written"} if control.start is None else {}) | names, is_closed=False, is_prominent=True
    )


def _function_words(control: Control, selection: Selection, chosen: str | None) -> Control:
    own = selection.function_words
    choices = {"": "Keep"}
    if own or chosen == OWN_LANGUAGE:
        choices[OWN_LANGUAGE] = f"Hide ({language_name(own) if own else 'none known'})"
    choices |= {code: f"Hide {language_name(code)}" for code in sorted(stop_list_codes(), key=language_name)}
    start = OWN_LANGUAGE if control.start and own else None
    return control.offering(choices, start=start, is_prominent=True)


def _fields(control: Control, selection: Selection, grouping: str | None) -> Control:
    counts = fields.group_counts(selection)
    start = fields.first_grouping(selection, grouping) if grouping else control.start
    # Where grouping is optional, each group may become a column, so fields with very many values are not offered.
    names = [name for name, count in counts.items() if start or count <= _MOST_COLUMNS_OF_GROUPS]
    columns = selection.corpus.meta.columns
    choices = {name: name if name in columns else name.replace(":", ", by ") for name in names}
    choices = choices if start in choices else {start or "": start or "Nothing"} | choices
    return control.offering(choices, start=start, is_closed=False)


def _values(control: Control, selection: Selection, by: str, is_first: bool) -> Control:
    """A choice among the groups of ``by``. The first such option starts at each in turn, a second at the rest.

    One that the view starts at ``True`` needs a group, and gets the first.
    """
    try:
        values = groups(selection.meta, by)[0]
    except TallygramError:
        return replace(control, start=None)
    names = list(dict.fromkeys(group_names(values.head(fields.MOST_LISTED_VALUES + 1))))
    usual = "each in turn" if is_first else "all the others"
    is_typed = len(values) > fields.MOST_LISTED_VALUES or (values.dtype.is_numeric() and len(values) > 12)
    choices = dict(zip(names, short_names(names, 50), strict=True))
    if control.start is True:
        return control.offering({} if is_typed else choices, start=names[0], is_closed=False)
    if is_typed:
        return replace(control, hint=f"{usual}, or a range with .." if is_first else usual)
    return control.offering({"": usual} | choices, is_closed=False)
