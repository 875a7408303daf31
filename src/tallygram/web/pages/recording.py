"""How a view's table was made, for the files that are saved from it."""

import time
from dataclasses import replace
from typing import Any

from tallygram.export.fingerprints import Input
from tallygram.export.provenance import Provenance, Settings
from tallygram.reading.files.paths import find_files
from tallygram.web.pages.visit import Visit


def provenance_of(visit: Visit) -> Provenance:
    analysis, corpus, origin = visit.analysis, visit.corpus, visit.corpus.origin
    arguments = visit.arguments()
    values: dict[str, Any] = {**origin.reading, **origin.tokenizing, **visit.token_options, **arguments}
    values |= {"source": origin.inputs, "where": [*origin.reading.get("where", ()), *visit.selection.filters]}

    def spell(shown: Settings) -> str | None:
        reading = {name: value if name == "where" else shown[name] for name, value in origin.reading.items()}
        tokenizing = {name: shown.get(name) for name in origin.tokenizing}
        return visit.command(replace(origin, inputs=corpus.input.names, reading=reading, tokenizing=tokenizing))

    provenance = Provenance(analysis.recorded, values, spell, analysis.method, visit.selection.tokens.settings)
    provenance.read_at, provenance.inputs["source"] = corpus.input.read_at, corpus.input
    if any(file.name == values.get("meta") for file in origin.files):
        provenance.inputs["meta"] = Input([values["meta"]], [], 0)
    for control in visit.controls:
        if control.kind == "file" and (name := visit.settings[control.name]):
            provenance.inputs[control.name] = Input([name], find_files([arguments[control.name]], []), time.time_ns())
    return provenance
