import json
from datetime import datetime

import pytest

from tallygram.core.errors import InputError

EVENING = datetime(2024, 3, 14, 21, 2)
STAMPS = [
    "3/14/24, 9:02 PM - ",
    "3/14/24, 9:02\u202fPM - ",
    "14/03/2024, 21:02 - ",
    "14.03.24, 21:02 - ",
    "14.03.24, 9:02 abends - ",
    "14-03-2024 21:02 - ",
    "14/3/24 9:02\xa0p.\xa0m. - ",
    "14/03/2024 à 21:02 - ",
    "14.3.2024 klo 21.02 - ",
    "2024-03-14, 9:02 p.m. - ",
    "2024. 03. 14. 21:02 - ",
    "2024/3/14 下午9:02 - ",
    "2024. 3. 14. 오후 9:02 - ",
    "١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٢ م - ",
    "[14/03/2024, 21:02:00] ",
    "[3/14/24, 9:02:00\u202fPM] ",
    "[14.03.24 21:02:00] ",
    "[21:02, 14/03/2024] ",
    "21:02, 14/03/2024 - ",
    "14/03/2024, 21:02:00 - ",
    "14/03/2024, 21:02:00: ",
    "3/14/24, 9:02:00 PM: ",
    "14/03/2024, 9:02 at night - ",
    "14/3/24, 9:02 de la noche - ",
    "14.03.2024 г., 21:02 - ",
    "14/3/24, 9:02 μ.μ. - ",
    "14.03.2024 ÖS 9:02 - ",
    "14/3/24, रात 9:02 - ",
    "2024년 3월 14일 오후 9:02 - ",
    "[24. 3. 14. 오후 9:02:00] ",
    "14/3/2567 21:02 - ",
    "14/3/67 21:02 - ",
]


@pytest.mark.parametrize("stamp", STAMPS)
def test_whatsapp_in_any_locale(read, stamp):
    chat = f"\ufeff{stamp}A joined\r\n{stamp}A: See: beans\r\nand peas\r\n{stamp}+44 7700 900000: Yes\r\n"
    found = read("chat.txt", chat)["sender", "date", "text"].rows()
    assert found == [("A", EVENING, "See: beans\nand peas"), ("+44 7700 900000", EVENING, "Yes")]


def test_what_android_wrote_is_not_counted(read):
    said = {
        "<Media omitted>": "",
        "<Medien ausgeschlossen>": "",
        "<Arquivo de mídia oculto>": "",
        "IMG-20240314-WA0001.jpg (Datei angehängt)\nOur beans": "Our beans",
        "plan.pdf (file attached)": "",
        "This message was deleted": "",
        "Soon <This message was edited>": "Soon",
        "Plan.pdf (fichier joint)": "",
        "<Pominięto multimedia>": "",
        "location: https://maps.google.com/?q=1.5,-2.5": "",
        **{own: own for own in ["<sigh>", "I won (3 votes)", "OPTION: stay", "Fine <rolls eyes>", "It gave\nnull"]},
        "I <3 you (really)": "I <3 you (really)",
        "POLL:\nBeans?\nOPTION: yes (2 votes)": "Beans?\nyes",
    }
    lines = [f"A: {text}" for text in said] + ['A changed the subject to "Plan: beans"']
    assert read("a.txt", "".join(f"{STAMPS[0]}{line}\n" for line in lines))["text"].to_list() == list(said.values())


@pytest.mark.parametrize("name", ['Ann "Nan" Lee', "Jo „Hase“", "«Bo»", 'Vinyl 12"'])
def test_a_sender_may_have_quotation_marks(read, name):
    assert read("a.txt", f"{STAMPS[0]}{name}: Hi\n")["sender", "text"].rows() == [(name, "Hi")]


def test_each_period_of_the_day_sets_its_own_hours(read):
    hours = {"12:10 at night": 0, "9:10 in the morning": 9, "12:10 in the afternoon": 12, "7:10 in the evening": 19}
    found = read("a.txt", "".join(f"14/03/2024, {time} - A: Hi\n" for time in hours))
    assert found["date"].dt.hour().to_list() == list(hours.values())


def test_messenger_leaves_out_calls_but_not_talk_of_attachments(read):
    said = [{"content": "I think Bo sent an attachment."}, {"content": "You called Bo.", "call_duration": 9}]
    messages = [{"sender_name": "A", "timestamp_ms": 1} | message for message in said]
    found = read("a.json", json.dumps({"participants": [], "messages": messages}))
    assert found["text"].to_list() == [said[0]["content"]]


def test_what_an_iphone_wrote_is_not_counted(read):
    stamp = "[14.03.24, 21:02:00] "
    chat = (
        f"{stamp}Garten: \u200eNachrichten sind verschlüsselt.\n\u200e{stamp}A: \u200eBild weggelassen\n"
        f"\u200e{stamp}~\u202fB: Bohnen \u200e<Anhang: 01-PHOTO.jpg>\n"
        f"\u200e{stamp}A: Plan.pdf • \u200e3 Seiten \u200eDokument weggelassen\n"
    )
    assert read("_chat.txt", chat)["sender", "text"].rows() == [("A", ""), ("B", "Bohnen"), ("A", "")]


@pytest.mark.parametrize("days", [("1/12/24", "2/1/24", "2/3/24"), ("12/1/24", "1/2/24", "3/2/24")])
def test_the_order_of_messages_settles_day_against_month(read, days):
    found = read("a.txt", "".join(f"{day}, 12:30 AM - A: Hi\n" for day in days))
    assert found["date"].to_list() == [datetime(2024, *day, 0, 30) for day in [(1, 12), (2, 1), (2, 3)]]


@pytest.mark.parametrize(
    "text",
    [
        "[2024-03-14 09:02:11] app.ERROR: disk full\n[2024-03-14 09:02:12] app.INFO: fine\n",
        "3/14/24, 9:02 AM - Note: rain\n" + "3/15/24, 9:02 AM - Walked to the mill\n" * 8,
    ],
)
def test_a_log_or_a_diary_is_no_chat(read, text):
    assert read("a.txt", text)["text"].to_list() == [text]


def test_telegram_joins_formatted_text_and_leaves_out_events(read):
    common = {"date": "2024-03-14T21:02:00", "from": "A"}
    messages = [
        {"id": 1, "type": "service", **common, "text": ""},
        {"id": 2, "type": "message", **common, "text": ["So", {"type": "bold", "text": "wn"}, " today"]},
    ]
    chat = {"name": "Garden", "type": "private_group", "id": 7, "messages": messages}
    account = {"about": "Your data from Telegram.", "chats": {"list": [chat]}}
    for export in (chat, account):
        found = read("result.json", json.dumps(export, indent=1))
        assert found["sender", "date", "chat", "text"].rows() == [("A", EVENING, "Garden", "Sown today")]
    messages[1]["from_id"] = "user1"
    assert read("sorted.json", json.dumps(chat, sort_keys=True))["sender", "text"].rows() == [("A", "Sown today")]
    with pytest.raises(InputError, match="damaged"):
        read("result.json", json.dumps(chat)[:-9])


def test_telegram_as_a_web_page(read):
    message = '<div class="message default clearfix"><div class="body"><div class="pull_right date details" '
    message += 'title="14.03.2024 21:02:00 UTC+01:00">21:02</div>{}<div class="text">{}</div></div></div>'
    page = '<html><head><title>Exported Data</title></head><div class="history">'
    page += '<div class="message service">14 March</div>'
    page += message.format('<div class="from_name">A</div>', "So<b>wn</b>") + message.format("", "Today")
    assert read("messages.html", page)["sender", "date", "text"].rows() == [
        ("A", EVENING, "Sown"),
        ("A", EVENING, "Today"),
    ]


@pytest.mark.parametrize("people", [2, 300])
def test_messenger_is_decoded_twice_and_put_in_order(read, people):
    def twice(text):
        return text.encode().decode("latin-1")

    said = [
        {"content": twice("Café 😀")},
        {"content": twice("É sent an attachment.")},
        {"photos": []},
        {"content": twice("да")},
    ]
    messages = [{"sender_name": twice("É"), "timestamp_ms": 1710450120000 - n * 1000} | m for n, m in enumerate(said)]
    found = read("message_1.json", json.dumps({"participants": [{"name": "Someone"}] * people, "messages": messages}))
    assert found["text"].to_list() == ["да", "", "", "Café 😀"]
    assert found["sender", "date"].row(-1) == ("É", EVENING)


def test_old_line_ends_and_fixed_spaces_change_nothing(read):
    chat = f"{STAMPS[0]}A joined\r{STAMPS[0]}Plot\xa0two: Beans\r{STAMPS[0]}Plot two: Peas\r"
    assert read("a.txt", chat)["sender", "text"].rows() == [("Plot two", "Beans"), ("Plot two", "Peas")]


def test_a_title_above_a_chat_does_not_hide_it(read):
    chat = "Allotment group\n\n14/03/2024, 21:02 - A: Beans\n14/03/2024, 21:03 - B: Peas\n"
    assert read("a.txt", chat)["sender", "text"].rows() == [(None, "Allotment group"), ("A", "Beans"), ("B", "Peas")]


@pytest.mark.parametrize(
    ("stamps", "last"),
    [
        (["24/3/30 21:02", "24/4/2 21:02"], "2024-04-02"),
        (["२४/३/१२, २१:०२", "२४/३/१३, २१:०२", "२४/३/१४, २१:०२"], "2024-03-14"),
        (["14/3/23, 21:02", "14/5/24, 21:02"], "2024-05-14"),
        (["3/14/24 ɣetrɔ ga 9:02"], "2024-03-14"),
        # Nowruz of 1403, the leap day that ended that year, and the first of Mehr.
        (["۱۴۰۳/۱/۱،\u200f ۲۱:۰۲"], "2024-03-20"),
        (["1403/12/30, 21:02"], "2025-03-20"),
        (["1402/7/1, 21:02"], "2023-09-23"),
    ],
)
def test_other_orders_and_calendars(read, stamps, last):
    dates = read("a.txt", "".join(f"{stamp} - A: Beans\n" for stamp in stamps))["date"]
    assert str(dates[-1]) == f"{last} 21:02:00"


@pytest.mark.parametrize("label", ["From  {}  to  Everyone:\n\t", "From {} To Cy(Privately) : ", "\t{}:\t"])
def test_zooms_chat(read, label):
    said = [("Ann Reed", "Note: beans"), ("bo", "Peas\n\tand leeks")]
    chat = "".join(f"10:02:03{' ' * label.startswith('F')}{label.format(name)}{text}\n" for name, text in said)
    assert read("a.txt", chat)["sender", "text"].rows() == said
