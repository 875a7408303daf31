"""A command for each method that a declared model marks as one."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from tallygram.cli.help_pages import Command
from tallygram.cli.options import Given, Inputs, Reading, SavedFile, Tokenizing, declared
from tallygram.cli.output import Output
from tallygram.cli.registry import MAKERS, make_command
from tallygram.cli.reporter import printable
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import Option, Takes, parameters, spell
from tallygram.core.progress import notice


def saved_or_text(model: Any) -> Option:
    """The argument of a model that trains on demand."""
    noun = model.declaration.kind.split()[-1]
    text, metavar = f"A saved {noun}, or text to make one of.", f"INPUT_OR_{noun.upper()}..."
    return Option(text, Takes.INPUT, positional=True, repeated=True, metavar=metavar)


def opened(model: Any, names: list[str], training: Given, reading: Reading, tokenizing: Tokenizing) -> Any:
    """Load the model if ``names`` is one saved file of its kind, and otherwise train it on them."""
    from tallygram.core.container import kind_of

    if len(names) > 1 or kind_of(names[0]) != model.declaration.kind:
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
    class Training(Given):
        panel, declaration = model.declaration.kind.capitalize(), model.declaration.recipe or model.train

    inputs = declared(inputs=Inputs)
    own = [parameter for parameter in parameters(method) if parameter.name != "top"]
    text_groups: dict[str, Any] = {"training": Training, "reading": Reading, "tokenizing": Tokenizing}
    groups: dict[str, Any] = {} if method.as_command.gives_lines else {"output": Output}
    run = partial(_ask, model, method)
    if name == "train":
        run, own, groups = partial(_train, model), inputs + declared(output=SavedFile), text_groups
    elif model.declaration.trains_on_demand:
        own, groups = own + declared(saved=Annotated[list[str], saved_or_text(model)]), text_groups | groups
    else:
        if "source" in inspect.signature(method).parameters:
            own, groups = own + inputs, {"reading": Reading} | groups
        saved = Option(f"A saved {model.declaration.kind}.", Takes.FILE, positional=True, metavar="MODEL")
        own = declared(saved=Annotated[str, saved]) + own
    return make_command(method.as_command.words, run, own, groups, method.as_command.summary, method.as_command.example)
