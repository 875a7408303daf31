"""Web crawls: the extracted text of a WET file, or the pages of a WARC file."""

from collections.abc import Iterator

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from tallygram.reading.files.protocol import Document, InputFile, damaged
from tallygram.reading.formats.trees import markup_as_utf8
from tallygram.reading.formats.web_pages import page_text

_FIELDS = {"url": "WARC-Target-URI", "date": "WARC-Date", "language": "WARC-Identified-Content-Language"}


def read_warc(file: InputFile) -> Iterator[Document]:
    records = WARCIterator(file.stream)
    try:
        for record in records:
            http, data = record.http_headers, record.content_stream().read()
            records.read_to_end()
            if record.length is None or record.raw_stream.limit or records.err_count:
                raise damaged(file.name, "a WARC file", "a record is not as long as it says")
            fields = {name: record.rec_headers[header] for name, header in _FIELDS.items()}
            if record.rec_type == "conversion":
                yield data.decode(errors="replace").replace("\r\n", "\n").strip(), fields
            elif http and http.get_statuscode() == "200" and "html" in http.get_header("Content-Type", ""):
                name = f"{fields['url']} in {file.name}"
                yield page_text(markup_as_utf8(data, name, file.options.encoding), name), fields
    except ArchiveLoadFailed as error:
        raise damaged(file.name, "a WARC file", error) from error
