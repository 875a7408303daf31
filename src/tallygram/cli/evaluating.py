"""What `lang eval` and `classify eval` share: their options, and running and showing an evaluation."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tallygram as tg
from tallygram.cli.flags import option
from tallygram.cli.options import Reading
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice

if TYPE_CHECKING:
    from tallygram.labelling.model import LabelModel

Label = Annotated[
    str | None,
    option("The field that holds the labels, if it is not obvious.", metavar="FIELD"),
]
Group = Annotated[
    str | None,
    option("Hold out each value of this field whole, such as each author.", metavar="FIELD"),
]
_PANEL = "Evaluation"


def save_model(model: "LabelModel", path: Path) -> None:
    model.save(path)
    notice(f"Saved a model of {len(model.labels):,} labels ({listing(model.labels)}) to {path}.")


@dataclass
class Evaluating:
    model: Annotated[Path | None, option("Test this saved model.", metavar="FILE", panel=_PANEL)] = None
    train: Annotated[list[str] | None, option("Train on this, and test on INPUT.", metavar="INPUT", panel=_PANEL)] = (
        None
    )
    folds: Annotated[int | None, option("Cross-validate on INPUT.", metavar="K", panel=_PANEL)] = None
    group: Group = None
    time: Annotated[
        str | None,
        option("Test on the latest fold by this field, after training on earlier ones.", metavar="FIELD", panel=_PANEL),
    ] = None
    sweep: Annotated[
        str | None, option("Try several values of an option, as in order=1,2,3.", metavar="OPTION=A,B", panel=_PANEL)
    ] = None
    confusion: Annotated[bool, option("Show the confusion matrix.", "--confusion", panel=_PANEL)] = False
    guesses: Annotated[
        Path | None, option("Also write lines such as '[E] E27: text'.", metavar="FILE", panel=_PANEL)
    ] = None
    from_guesses: Annotated[bool, option("INPUT is such lines; score them.", "--from-guesses", panel=_PANEL)] = False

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
        sweepable: dict[str, tuple[str, Callable[[str], Any]]],
        built_in: "Callable[[], LabelModel] | None" = None,
        languages: str | list[str] | None = None,
    ) -> None:
        """``kind.train`` takes ``options``; ``sweepable`` gives the keyword and the parser for each option's name."""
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
        if self.guesses is not None:
            check_folder(self.guesses)

    def _values(self, sweepable: dict[str, tuple[str, Callable[[str], Any]]]) -> tuple[str, list[Any]]:
        name, _, values = str(self.sweep).partition("=")
        try:
            keyword, parse = sweepable[name.strip().lstrip("-")]
            return keyword, [parse(value) for value in re.split(r"[,\s]+", values.strip(", "))]
        except (KeyError, ValueError) as error:
            raise OptionError(
                f"Cannot sweep {self.sweep!r}; write it as OPTION=1,2,3 with one of {listing(sweepable)}."
            ) from error
