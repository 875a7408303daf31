"""The English names of the built-in languages, and finding the labels that a user means."""

from collections.abc import Sequence

from tallygram.core.languages import covers
from tallygram.labelling.labels import labels_spelled

_NAMES = """
ab Abkhaz; ace Acehnese; af Afrikaans; ak Akan (Twi); am Amharic; ar Arabic; ar-Latn Arabic (Latin); as Assamese;
ay Aymara; az Azerbaijani; ba Bashkir; ban Balinese; be Belarusian; bem Bemba; bg Bulgarian; bi Bislama; bn Bengali;
bo Tibetan; br Breton; bs Bosnian; ca Catalan; ce Chechen; ceb Cebuano; chm Mari; ckb Central Kurdish; cnh Hakha Chin;
crh Crimean Tatar; crh-Cyrl Crimean Tatar (Cyrillic); cs Czech; cv Chuvash; cy Welsh; da Danish; de German; din Dinka;
dtp Central Dusun; dv Dhivehi; dz Dzongkha; ee Ewe; el Greek; en English; eo Esperanto; es Spanish; et Estonian;
eu Basque; fa Persian; ff Fula; fi Finnish; fj Fijian; fo Faroese; fon Fon; fr French; fy Western Frisian; ga Irish;
gd Scottish Gaelic; gl Galician; gn Guarani; gu Gujarati; ha Hausa; haw Hawaiian; he Hebrew; hi Hindi;
hi-Latn Hindi (Latin); hmn Hmong; hne Chhattisgarhi; hr Croatian; hsb Upper Sorbian; ht Haitian Creole; hu Hungarian;
hy Armenian; ia Interlingua; id Indonesian; ig Igbo; ilo Ilocano; is Icelandic; it Italian; ja Japanese; jv Javanese;
ka Georgian; kab Kabyle; kac Jingpho; kbp Kabiye; kj Kuanyama; kk Kazakh; km Khmer; kn Kannada; ko Korean; kr Kanuri;
ku Kurmanji Kurdish; ky Kyrgyz; la Latin; lb Luxembourgish; lg Ganda; ln Lingala; lo Lao; lt Lithuanian; lus Mizo;
lv Latvian; mad Madurese; mai Maithili; mg Malagasy; mh Marshallese; mi Maori; min Minangkabau; mk Macedonian;
ml Malayalam; mn Mongolian; mnw Mon; mr Marathi; ms Malay; mt Maltese; my Burmese; nb Norwegian Bokmål;
nd North Ndebele; nds Low German; ne Nepali; nl Dutch; nn Norwegian Nynorsk; nr South Ndebele; nso Northern Sotho;
nus Nuer; ny Nyanja; oc Occitan; om Oromo; or Odia; pa Punjabi; pag Pangasinan; pcm Nigerian Pidgin; pl Polish;
ps Pashto; pt Portuguese; qu Quechua; rm Romansh; rn Rundi; ro Romanian; ru Russian; ru-Latn Russian (Latin);
rw Kinyarwanda; sah Yakut; sat Santali; sd Sindhi; sg Sango; shi Tachelhit; shn Shan; si Sinhala; sk Slovak;
sl Slovenian; sm Samoan; sn Shona; so Somali; sq Albanian; sr Serbian; sr-Latn Serbian (Latin); ss Swati;
st Southern Sotho; su Sundanese; sv Swedish; sw Swahili; ta Tamil; te Telugu; tg Tajik; th Thai; ti Tigrinya;
tk Turkmen; tl Tagalog; tn Tswana; to Tongan; tpi Tok Pisin; tr Turkish; ts Tsonga; tt Tatar; ty Tahitian; tyv Tuvan;
ug Uyghur; uk Ukrainian; und Undetermined; ur Urdu; uz Uzbek; ve Venda; vec Venetian; vi Vietnamese; war Waray;
wo Wolof; xh Xhosa; yi Yiddish; yo Yoruba; yua Yucatec Maya; yue Cantonese; zh Chinese; zh-Hant Chinese (Traditional);
zu Zulu
"""
NAMES = dict(entry.strip().split(" ", 1) for entry in _NAMES.split(";"))

_CODES = {name.casefold(): code for code, name in NAMES.items()} | {"norwegian": "no", "akan": "ak", "twi": "ak"}


def language_name(code: str) -> str:
    """The English name of a built-in language. Any other label is its own name.

    >>> language_name("nl")
    'Dutch'
    """
    return NAMES.get(code, code)


def labels_covered(name: str, labels: Sequence[str]) -> list[str]:
    """The labels that a label, a BCP 47 code or an English name stands for, the nearest first.

    >>> labels_covered("Chinese", ["zh-Hant", "zh", "ja"]), labels_covered("eng", ["en", "nl"])
    (['zh', 'zh-Hant'], ['en'])
    """
    if spelled := labels_spelled(name, labels):
        return spelled + [label for label in labels if label.startswith(f"{spelled[0]}-") and covers(spelled[0], label)]
    code = _CODES.get(name.strip().casefold(), name.strip())
    return sorted((label for label in labels if covers(code, label)), key=len)
