"""Reading a folder of documents. The target is 1.5x a plain loop over the same libraries."""

import shutil
import zipfile
from itertools import cycle, islice
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison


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


COMPARISONS = [
    Comparison(
        "read 1,000 documents (target 1.5x)",
        lambda: folder_of(1000),
        lambda folder: tg.read(folder).texts.to_list(),
        {"A loop over the same libraries": with_a_loop},
        lambda ours, theirs: len(ours) == len(theirs) and abs(words(ours) - words(theirs)) < 0.03 * words(theirs),
        lambda: folder_of(21),
    )
]
