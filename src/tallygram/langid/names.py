"""The English names of the built-in languages, and finding the label that a user means."""

from collections.abc import Iterable, Sequence

from tallygram.core.errors import OptionError, listing

UNDETERMINED = "und"

_NAMES = """
ab Abkhaz; af Afrikaans; am Amharic; ar Arabic; as Assamese; az Azerbaijani; ba Bashkir; be Belarusian; bem Bemba;
bg Bulgarian; bn Bengali; bo Tibetan; br Breton; bs Bosnian; ca Catalan; chm Mari; ckb Central Kurdish;
cnh Hakha Chin; cs Czech; cv Chuvash; cy Welsh; da Danish; de German; din Dinka; dtp Central Dusun; dv Dhivehi;
dz Dzongkha; ee Ewe; el Greek; en English; eo Esperanto; es Spanish; et Estonian; eu Basque; fa Persian; ff Fula;
fi Finnish; fj Fijian; fo Faroese; fr French; fy Western Frisian; ga Irish; gl Galician; gn Guarani; gu Gujarati;
ha Hausa; he Hebrew; hi Hindi; hmn Hmong; hr Croatian; hsb Upper Sorbian; hu Hungarian; hy Armenian; ia Interlingua;
id Indonesian; ig Igbo; is Icelandic; it Italian; ja Japanese; ka Georgian; kab Kabyle; kk Kazakh; km Khmer;
kn Kannada; ko Korean; kr Kanuri; ku Kurmanji Kurdish; ky Kyrgyz; la Latin; lb Luxembourgish; lg Ganda; ln Lingala;
lo Lao; lt Lithuanian; lv Latvian; mg Malagasy; mi Maori; mk Macedonian; ml Malayalam; mn Mongolian; mr Marathi;
ms Malay; mt Maltese; my Burmese; nb Norwegian Bokmål; nd North Ndebele; nds Low German; ne Nepali; nl Dutch;
nn Norwegian Nynorsk; nr South Ndebele; nso Northern Sotho; nus Nuer; ny Nyanja; om Oromo; or Odia; pa Punjabi;
pl Polish; ps Pashto; pt Portuguese; rm Romansh; ro Romanian; ru Russian; rw Kinyarwanda; sah Yakut; sd Sindhi;
shi Tachelhit; si Sinhala; sk Slovak; sl Slovenian; sm Samoan; sn Shona; so Somali; sq Albanian; sr Serbian;
sr-Latn Serbian (Latin); ss Swati; st Southern Sotho; sv Swedish; sw Swahili; ta Tamil; te Telugu; tg Tajik; th Thai;
ti Tigrinya; tk Turkmen; tl Tagalog; tn Tswana; to Tongan; tr Turkish; ts Tsonga; tt Tatar; ty Tahitian; ug Uyghur;
uk Ukrainian; und Undetermined; ur Urdu; uz Uzbek; ve Venda; vi Vietnamese; wo Wolof; xh Xhosa; yi Yiddish;
yo Yoruba; yue Cantonese; zh Chinese; zh-Hant Chinese (Traditional); zu Zulu
"""
NAMES = dict(entry.strip().split(" ", 1) for entry in _NAMES.split(";"))

_SYNONYMS = {"no": ["nb", "nn"], "norwegian": ["nb", "nn"], "fil": ["tl"], "zh-hans": ["zh"], "sr-cyrl": ["sr"]}
_SYNONYMS |= {name.casefold(): [code] for code, name in NAMES.items()}


def language_name(code: str) -> str:
    """The English name of a built-in language. Any other label is its own name.

    >>> language_name("nl")
    'Dutch'
    """
    return NAMES.get(code, code)


def resolve(wanted: str | Iterable[str], labels: Sequence[str]) -> frozenset[str]:
    """The labels that these codes or English names stand for, in any case. A string may list several with commas."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in labels else filter(str.strip, wanted.split(","))
    found: set[str] = set()
    for name in wanted:
        key = str(name).strip().casefold()
        meant = [name] if name in labels else [label for label in labels if label.casefold() == key]
        meant = meant or [code for code in _SYNONYMS.get(key, []) if code in labels]
        if not meant:
            way_out = "`tallygram lang list` shows them" if len(labels) > 30 else f"choose from {listing(labels)}"
            raise OptionError(f"The model has no language {name!r}; {way_out}.")
        found.update(meant)
    if not found:
        raise OptionError("The list of languages is empty; name at least one, or leave it out.")
    return frozenset(found)
