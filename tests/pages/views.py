"""The views to visit, and ways to read their pages."""

import random
import re

VISITS = [
    "overview", "overview?by=topic", "documents?where=topic=sky", "languages", "ngrams", "diversity", "lexicon?rates=1",
    "lexicon?uses=capitals",
    "ngrams?n=2&min_count=2&stopwords=en&where=topic=garden&where=topic=sky&where=year>=2002", "ngrams?sort=rarest",
    "ngrams?n=1-2&by=topic&layer=lemma", "repeats?min_words=3", "matches?query=the+*&by=year",
    "concordance?query=the+s*&sort=left&within_sentence=1", "concordance?query=-salt", "collocations",
    'concordance?query=[lemma="be"][]&syntax=cql&near="the"&span=2,0', "dispersion", "dispersion?words=salt,sun",
    "collocations?node=salt&window=3&measure=pmi&hide=", "keyness", "keyness?by=year&target=2001..2002&hide=en",
    "keyness?by=topic&target=sky&against=garden&n=2", "trends?words=rain,+olive+oil", "trends?words=sun&by=topic",
    "distinctive?by=topic&top=3", "distinctive?where=document=soup", "similar?word=Water", "why?a=water&b=salt",
    "map?top=20", "map?top=20&content=0", "similarity", "similarity?by=year&scheme=", "similarity?measure=delta",
    "duplicates?threshold=0.02&n=1", "reuse?n=3&min_words=4&gap=2",
    "topics", "topics?k=3&by=year", "topics?passages=2&topic=1", "topics?documents=1", "search?query=salt+wat*",
    "overlap?n=2", "overlap?n=1-4", "readability", "network", "lexicon?by=document", "ngrams?hide=own",
]  # fmt: skip


def exported(app, tree, format="json"):
    return app.get(next(link.attributes["href"] for link in tree.all("a") if f".{format}" in link.attributes["href"]))


def total(tree):
    return int(tree.one(style="toolbar").one("strong").text.split()[0].replace(",", ""))


def link_to(tree, text):
    return next(link.attributes["href"] for link in tree.all("a") if link.text.strip() == text)


def check_counts(app, parse, visit, most=5):
    """Each whole number that links to a concordance or to documents opens that many rows."""
    cells = parse(app.get(visit).raise_for_status().text).one("tbody").all("td", "number")
    counted = re.compile("/concordance|/lexicon|/matches")
    links = [link for cell in cells for link in cell.all("a") if counted.match(link.attributes["href"])]
    assert links, visit
    for link in random.Random(visit).sample(links, min(most, len(links))):
        href = link.attributes["href"]
        assert total(parse(app.get(href).text)) == int(link.text.replace(",", "")), (visit, href)
