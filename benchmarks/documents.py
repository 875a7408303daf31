"""Reading a folder of documents. The target is 1.5x a plain loop over the same libraries."""

import json
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, timed


def folder_of(count: int) -> Path:
    """Copies of the reference documents: PDF, Word, OpenDocument, RTF, HTML, TEI and subtitles."""

    def copy(folder: Path) -> None:
        folder.mkdir()
        files = sorted(
            path for path in (inputs.data() / "documents").rglob("*.*") if path.suffix not in {".md", ".tsv"}
        )
        for number, path in enumerate(islice(cycle(files), count)):
            shutil.copyfile(path, folder / f"{number}{path.suffix}")

    return inputs.prepared(f"{count}-documents", copy)


def plain_text(path: Path) -> str:
    """The least that gets the text out: no lines are unwrapped, no fields read, and the encodings are known."""
    import lxml.html
    import pypdfium2
    import pysubs2
    from lxml import etree
    from striprtf.striprtf import rtf_to_text

    match path.suffix:
        case ".pdf":
            with pypdfium2.PdfDocument(path) as document:
                return "\n".join(page.get_textpage().get_text_range() for page in document)
        case ".docx" | ".odt":
            with zipfile.ZipFile(path) as package:
                root = etree.fromstring(package.read("word/document.xml" if path.suffix == ".docx" else "content.xml"))
            return "\n".join("".join(paragraph.itertext()) for paragraph in root.iter("{*}p"))
        case ".rtf":
            return rtf_to_text(path.read_text("latin-1"), errors="replace")
        case ".srt":
            return "\n".join(cue.plaintext for cue in pysubs2.load(path, "cp1252"))
        case ".xml":
            return "".join(next(etree.parse(path).iter("{*}text", "TEXT")).itertext())
    return lxml.html.parse(path).getroot().body.text_content()


def with_a_loop(folder: Path) -> list[str]:
    return [plain_text(path) for path in folder.iterdir()]


def words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def with_tallygram(folder: Path) -> list[str]:
    import tallygram as tg

    return tg.read(folder).texts.to_list()


def as_a_script(job: str, folder: Path) -> Timed:
    """Inside the harness's worker, which is itself one of a pool, we would start no processes."""
    done = subprocess.run([sys.executable, "-m", __name__, job, folder], capture_output=True, check=True)
    return Timed(*json.loads(done.stdout))


COMPARISONS = [
    Comparison(
        "read 1,000 documents (target 1.5x)",
        lambda: folder_of(1000),
        partial(as_a_script, "with_tallygram"),
        {"A loop over the same libraries": partial(as_a_script, "with_a_loop")},
        lambda ours, theirs: abs(ours - theirs) < 0.03 * theirs,
        describe="{:,} words".format,
    )
]

if __name__ == "__main__":
    job = globals()[sys.argv[1]]
    # Too few to start our workers, so their start is timed.
    job(folder_of(21))
    seconds, texts = timed(partial(job, Path(sys.argv[2])))
    print(json.dumps([seconds, words(texts)]))
