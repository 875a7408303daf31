"""What `lang eval` and `classify eval` share: their options, and running and showing an evaluation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tallygram as tg
from tallygram.cli.options import OptionGroup, Reading
from tallygram.cli.output import Output, Plot
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import Option, Parameter, Takes, spell
from tallygram.core.progress import notice

if TYPE_CHECKING:
    from tallygram.labelling.model import LabelModel

Label = Annotated[str | None, Option("The field that holds the labels, if it is not obvious.", Takes.FIELD)]
Group = Annotated[str | None, Option("Hold out each value of this field whole, such as each author.", Takes.FIELD)]


def save_model(model: "LabelModel", path: Path) -> None:
    model.save(path)
    notice(f"Saved a model of {len(model.labels):,} labels ({listing(model.labels)}) to {path}.")


@dataclass
class Evaluating(OptionGroup):
    panel = "Evaluation"
    model: Annotated[str | None, Option("Test this saved model.", Takes.FILE)] = None
    train: Annotated[list[str] | None, Option("Train on this, and test on INPUT.", Takes.INPUT, repeated=True)] = None
    folds: Annotated[int | None, Option("Cross-validate on INPUT.", metavar="K")] = None
    group: Group = None
    time: Annotated[
        str | None, Option("Test on the latest fold by this field, after training on earlier ones.", Takes.FIELD)
    ] = None
    sweep: Annotated[
        str | None, Option("Try several values of an option, as in order=1,2,3.", metavar="OPTION=A,B")
    ] = None
    confusion: Annotated[bool, Option("Show the confusion matrix.")] = False
    guesses: Annotated[Path | None, Option("Also write lines such as '[E] E27: text'.", Takes.OUTPUT)] = None
    from_guesses: Annotated[bool, Option("INPUT is such lines; score them.")] = False

    @property
    def trains(self) -> bool:
        return bool(self.train or self._splits or self.sweep is not None)

    @property
    def _splits(self) -> bool:
        return self.folds is not None or self.time is not None

    def run(
        self,
        inputs: list[str],
        reading: Reading,
        output: Output,
        plot: Plot,
        *,
        label: str | None,
        kind: Any,
        options: dict[str, Any],
        sweepable: Sequence[Parameter],
        built_in: "Callable[[], LabelModel] | None" = None,
        languages: str | list[str] | None = None,
    ) -> None:
        """``kind`` is the model's class, whose ``train`` takes ``options``. --sweep may vary one of ``sweepable``."""
        from tallygram.classify.evaluation import Evaluation
        from tallygram.classify.models.loading import load_model
        from tallygram.classify.validation import cross_validate, evaluate, sweep, trained
        from tallygram.labelling.examples import read_examples

        self._check(options, has_built_in=built_in is not None)
        if languages is not None and (self._splits or self.sweep is not None or self.from_guesses):
            raise OptionError("--languages narrows one model; use it alone, or with --model or --train.")
        split: dict[str, Any] = {
            "folds": 5 if self.folds is None else self.folds,
            "group": self.group,
            "time": self.time,
        }
        if self.sweep is not None:
            name, values = self._values(sweepable)
            sources = [reading.corpus(names) for names in (self.train, inputs) if names]
            table = sweep(
                kind, name, values, sources[0], sources[1] if self.train else None, label=label, **split, **options
            )
            plot.draw(lambda: tg.plots.accuracy_sweep(table))
            return output.write(table)
        if self.from_guesses:
            result = Evaluation.from_guesses(*inputs)
        elif self.model is None and self.train is None and (self._splits or built_in is None):
            result = cross_validate(kind, reading.corpus(inputs), label=label, **split, **options)
        else:
            if self.train:
                model = trained(kind, read_examples(reading.corpus(self.train), label), options)
            else:
                model = built_in() if self.model is None and built_in else load_model(str(self.model))
            result = evaluate(model, reading.corpus(inputs), label=label, group=self.group, languages=languages)
        if self.guesses is not None:
            result.write_guesses(self.guesses)
        plot.draw(lambda: tg.plots.confusion(result.confusion()))
        output.write(result.confusion() if self.confusion else result.by_label())

    def _check(self, options: dict[str, Any], *, has_built_in: bool) -> None:
        ways = {
            "--model": self.model,
            "--train": self.train,
            "--folds" if self.time is None else "--time": self._splits,
            "--from-guesses": self.from_guesses,
        }
        chosen = [name for name, value in ways.items() if value is not None and value is not False]
        if len(chosen) > 1:
            raise OptionError(f"{' and '.join(chosen)} are different ways to evaluate; give one of them.")
        if self.sweep is not None and (self.model or self.from_guesses or self.guesses or self.confusion):
            raise OptionError("--sweep trains a model for each value; use it with --train or --folds alone.")
        if options and (self.model or self.from_guesses or (has_built_in and not self.trains)):
            idle = listing(map(spell, options))
            raise OptionError(f"Nothing is trained here, so {idle} can have no effect; give --train or --folds.")
        if self.from_guesses and self.group is not None:
            raise OptionError("Lines of guesses have no fields, so leave out --group.")

    def _values(self, sweepable: Sequence[Parameter]) -> tuple[str, list[Any]]:
        name, _, values = str(self.sweep).partition("=")
        by_name = {parameter.name.replace("_", "-"): parameter for parameter in sweepable}
        try:
            parameter = by_name[name.strip().lstrip("-")]
            parse = parameter.option.parse or parameter.kind
            return parameter.name, [parse(value) for value in re.split(r"[,\s]+", values.strip(", "))]
        except (KeyError, ValueError) as error:
            raise OptionError(
                f"Cannot sweep {self.sweep!r}; write it as OPTION=1,2,3 with one of {listing(by_name)}."
            ) from error
