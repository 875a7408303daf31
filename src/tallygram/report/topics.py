"""The report's section on topics."""

from dataclasses import replace

from markupsafe import Markup

from tallygram.analyses.topics import topics as find_topics
from tallygram.charts.topic_charts import topic_chart
from tallygram.charts.wording import percent
from tallygram.core.errors import InputError
from tallygram.report.subject import Subject
from tallygram.views.choices import MOST_IN_HEAT_MAP
from tallygram.views.figures import panels
from tallygram.views.markup import part
from tallygram.views.shape import Section

_FEWEST_TOKENS, _MOST_TOKENS = 5000, 3_000_000


def topics(subject: Subject) -> Section | None:
    if subject.unit != "word" or len(subject.tokens) < _FEWEST_TOKENS:
        return None
    if len(subject.tokens) > _MOST_TOKENS:
        guide = f"Not looked for in over {_MOST_TOKENS:,} words; the command topics finds them."
        return Section("topics", "Topics", guide, Markup())
    try:
        found = find_topics(subject.tokens).partition_by("topic")
    except InputError:
        return None
    if not found:
        return None
    body = part(
        "word_lists", [(f"Topic {rows['topic'][0]}: {percent(rows['share'][0])}", rows["word"]) for rows in found]
    )
    if 1 < len(subject.values) <= MOST_IN_HEAT_MAP and (
        chart := topic_chart(find_topics(subject.tokens, by=subject.by), is_grouped=True)
    ):
        body += panels([replace(chart, title="")])
    guide = "Sets of words that occur together, each with its share of the text."
    method = "Latent Dirichlet allocation on passages, without function words or the names in books."
    return Section("topics", "Topics", guide, body, method)
