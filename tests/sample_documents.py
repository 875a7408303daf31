"""Small documents of each format, built byte by byte."""

import io
import zipfile

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:mc"'
DUBLIN_CORE = (
    '<meta xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Harvest</dc:title><dc:creator>County archive'
    "</dc:creator><dc:date>2020-05-17T09:00:00Z</dc:date></meta>"
)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return packed.getvalue()


def docx(body, footnotes=""):
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {WORD}>{footnotes}</w:footnotes>",
            "docProps/core.xml": DUBLIN_CORE,
        }
    )


def odt(body, manifest="<manifest/>"):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": manifest,
            "content.xml": f'<o:document xmlns:o="urn:office" xmlns="urn:text"><o:body>{body}</o:body></o:document>',
            "meta.xml": DUBLIN_CORE,
        }
    )


def epub(pages, spine, more=None):
    items = "".join(f'<item id="{name}" href="{name.replace(" ", "%20")}.xhtml"/>' for name in pages)
    references = "".join(f'<itemref idref="{name}"/>' for name in spine)
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f"<package>{DUBLIN_CORE}<manifest>{items}</manifest><spine>{references}</spine></package>",
            **{f"book/{name}.xhtml": page.format(body) for name, body in pages.items()},
            **(more or {}),
        }
    )


def pdf(pages, trailer=""):
    """Each page is a list of lines, or ``None`` for a picture."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        "<</Title(Harvest)/Author(County archive)/CreationDate(D:20200517090000Z)>>",
    ]
    for lines in pages:
        shown = "".join(f"({line})Tj T* " for line in lines or [])
        stream = f"BT/F 10 Tf 12 TL 50 750 Td {shown}ET" if lines else "BI/W 1/H 1/BPC 8/CS/G ID x EI"
        page = f"/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(stream)}>>stream\n{stream}\nendstream"]
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer<</Size {size}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF"
    return f"{file}xref\n0 {size}\n{table}{end}".encode("cp1252")
