"""A command for each method that a declared model marks as one."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tallygram.cli.help_pages import Command
from tallygram.cli.options import INPUTS, SAVED_FILE, Given, Reading, Tokenizing, required, sources
from tallygram.cli.output import Output
from tallygram.cli.registry import MAKERS, make_command
from tallygram.cli.reporter import printable
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import Option, Takes, parameters, spell
from tallygram.core.progress import notice


def saved_or_text(model: Any) -> Option:
    """The argument of a model that trains on demand."""
    noun = model.declaration.kind.split()[-1]
    return sources(f"A saved {noun}, or text to make one of.", f"INPUT_OR_{noun.upper()}...")


def opened(model: Any, names: list[str], training: Given, reading: Reading, tokenizing: Tokenizing) -> Any:
    """Load the model if ``names`` is one saved file of its kind, and otherwise train it on them."""
    from tallygram.core.container import kind_of

    # A model that also loads other programs' files says which those are.
    is_foreign = getattr(model, "loads_foreign", lambda path: False)
    if len(names) > 1 or not (kind_of(names[0]) == model.declaration.kind or is_foreign(names[0])):
        return model.train(reading.source(names), **training, **tokenizing)
    if unused := training | tokenizing | reading:
        flags = listing(spell(name, value if value is False else None) for name, value in unused.items())
        raise OptionError(f"{names[0]} is trained already, so {flags} has no effect; give the text.")
    return model.load(names[0])


def _train(model: Any, inputs: list[str], output: Path, **groups: Any) -> None:
    trained = opened(model, inputs, **groups)
    trained.save(output)
    notice(f"Saved {getattr(trained, 'description', f'the {model.declaration.kind}')} to {output}.")


def _ask(model: Any, method: Callable[..., Any], /, saved: Any, **values: Any) -> None:
    """Open the model, call the method with its own options, and show what it returns."""
    if model.declaration.trains_on_demand:
        loaded = opened(model, saved, values.pop("training"), values.pop("reading"), values.pop("tokenizing"))
    else:
        loaded = model.load(saved)
    if "inputs" in values:
        values["source"] = values.pop("reading").corpus(values.pop("inputs"))
    if output := values.pop("output", None):
        top = {"top": output.top} if "top" in inspect.signature(method).parameters else {}
        output.write(method(loaded, **values, **top))
    else:
        for line in method(loaded, **values):
            print(printable(line))


def register(model: Any) -> None:
    for name, member in vars(model).items():
        if hasattr(method := getattr(member, "__func__", member), "as_command"):
            MAKERS[method.as_command.words] = partial(_made, model, name, method)


def _made(model: Any, name: str, method: Any) -> Command:
    """A saved model is the first argument. Where text may take its place it is the last, as it may be many files."""
    declaration, command = model.declaration, method.as_command

    class Training(Given):
        panel, declaration = model.declaration.kind.capitalize(), model.declaration.recipe or model.train

    training: dict[str, Any] = {"training": Training, "reading": Reading, "tokenizing": Tokenizing}
    if name == "train":
        own = [required("inputs", INPUTS), required("output", SAVED_FILE)]
        return make_command(command.words, partial(_train, model), own, training, command.summary, command.example)
    own = [parameter for parameter in parameters(method) if parameter.name != "top"]
    groups: dict[str, Any] = {}
    if declaration.trains_on_demand:
        own.append(required("saved", saved_or_text(model)))
        groups |= training
    else:
        saved = Option(f"A saved {declaration.kind}.", Takes.FILE, positional=True, metavar="MODEL")
        own.insert(0, required("saved", saved))
    if "source" in inspect.signature(method).parameters:
        own.append(required("inputs", INPUTS))
        groups["reading"] = Reading
    if not command.gives_lines:
        groups["output"] = Output
    return make_command(command.words, partial(_ask, model, method), own, groups, command.summary, command.example)
