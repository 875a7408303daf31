import io
import pickle
import re
import subprocess
import sys
from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from PIL import Image

import tallygram as tg
from tallygram import charts
from tallygram.charts.wording import short_names
from tallygram.views.figures import panels

DATED = {"date": ["1/8/2024", "10/2/2024", "11/5/2023", "25/12/2023"], "side": list("xyzx"), "text": ["tea rum"] * 4}


def names_on(figure):
    return [text.get_text() for text in figure.axes[0].get_yticklabels()]


def test_time_is_to_scale_in_both_renderers(parse):
    table = tg.trends(DATED, "tea", by="date")
    days = np.array(
        [(date(*day) - date(2023, 5, 11)).days for day in [(2023, 5, 11), (2023, 12, 25), (2024, 2, 10), (2024, 8, 1)]]
    )
    (line,) = tg.plots.trends(table).axes[0].lines
    drawn = line.get_xdata() - line.get_xdata()[0]
    assert drawn / drawn[-1] == pytest.approx(days / days[-1])
    dots = [float(dot.attributes["cx"][:-1]) for dot in parse(panels([charts.trends(table)])).all("circle")]
    assert dots == pytest.approx(100 * days / days[-1], abs=0.01)


def test_categories_get_bars_and_no_line(parse):
    table = tg.trends(DATED, ["tea", "rum"], by="side")
    axes, page = tg.plots.trends(table).axes[0], parse(panels([charts.trends(table)]))
    assert (
        (len(axes.patches), len(axes.lines)) == (len(list(page.all("rect"))), len(list(page.all("polyline")))) == (6, 0)
    )


def test_both_renderers_show_the_same_bars_under_the_groups_names(notes, parse):
    table = tg.keyness(notes, by="topic", target="kitchen", against="sky", correction="none", test="tokens")
    figure, page = tg.plots.keyness(table, "kitchen", "sky"), parse(panels([charts.keyness(table, "kitchen", "sky")]))
    assert sorted(names_on(figure)) == sorted(row.one("bdi").text for row in page.all("li")) != []
    assert set(names_on(figure)) <= set(table.filter(pl.col("p") < 0.05)["ngram"])
    legend = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert legend == [head.text for head in page.all("h3")] == ["More in kitchen", "More in sky"]


def test_a_figure_for_a_paper_has_its_size_resolution_and_no_colour(cli, notes, tmp_path):
    options = ["--plot-size", "127x76.2mm", "--plot-dpi", 200, "--plot-title", "", "--greyscale"]
    assert (
        cli("trends", notes, "-w", "salt", "-w", "sun", "--by", "year", "--plot", tmp_path / "f.png", *options)[0] == 0
    )
    pixels = np.asarray(Image.open(tmp_path / "f.png").convert("RGB"))
    assert pixels.shape == (600, 1000, 3)
    assert not np.ptp(pixels, axis=2).any()
    lines = tg.plots.trends(tg.trends(notes, ["salt", "sun", "rain"], by="year"), greyscale=True).axes[0].lines
    assert len({(line.get_linestyle(), line.get_marker()) for line in lines}) == 3


def test_vector_files_embed_truetype_and_users_text_is_no_formula(tmp_path):
    figure = tg.plots.top_ngrams(tg.ngrams([r"$\oops$ tea tea"], pretokenized=True), title="$x^$")
    assert (figure.axes[0].get_title("left"), names_on(figure)) == ("$x^$", ["tea", r"$\oops$"])
    tg.plots.save(figure, tmp_path / "f.pdf")
    tg.plots.save(figure, tmp_path / "f.eps")
    assert b"/FontFile2" in (pdf := (tmp_path / "f.pdf").read_bytes())
    assert b"/Type3" not in pdf
    assert b"/FontType 42" in (tmp_path / "f.eps").read_bytes()


def test_names_do_not_overlap_in_a_small_figure(notes):
    figure = tg.plots.top_ngrams(tg.ngrams(notes), size="8x6cm")
    figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(-1) for text in figure.axes[0].get_yticklabels()]
    assert len(boxes) == 20
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize("option", [["--plot-size", "big"], ["--plot-size", "900x9in"], ["--plot-dpi", 9999]])
def test_a_bad_look_is_refused_before_any_reading(cli, tmp_path, option):
    status, _, error = cli("ngrams", "missing.txt", "--plot", tmp_path / "f.png", *option)
    assert status == 1
    assert re.search("size|resolution", error)


def test_a_notebook_shows_a_figure_without_pyplot_and_it_pickles_and_joins_others():
    script = "import sys, tallygram as tg; sys.stdout.buffer.write(tg.plots.top_ngrams(tg.ngrams(['tea'])).\
_repr_png_()); sys.exit('matplotlib.pyplot' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert Image.open(io.BytesIO(shown)).width > 300
    table = tg.ngrams(["tea tea rum"])
    assert names_on(pickle.loads(pickle.dumps(tg.plots.top_ngrams(table)))) == ["tea", "rum"]
    own = Figure()
    assert tg.plots.top_ngrams(table, on=own.subplots(1, 2)[0]) is own


def test_the_tree_the_heat_map_and_the_map_put_like_with_like(sample, parse):
    table = tg.compare(sample, scheme="sklearn-sublinear")
    leaves = names_on(tg.plots.dendrogram(table))
    assert leaves == names_on(tg.plots.similarity(table, clustered=True))
    assert leaves == [leaf.text for leaf in parse(panels([charts.dendrogram(table)])).all("li")]
    plane = charts.text_map(table)
    places = dict(zip(plane.names, plane.points, strict=True))
    gaps = {(a, b): np.hypot(*(places[a] - places[b])) for a, b in table.select("a", "b").rows()}
    for a, b in table.select("a", "b").head(4).rows():
        assert abs(leaves.index(a) - leaves.index(b)) == 1
        assert gaps[a, b] < np.median(list(gaps.values()))


def test_shortened_names_stay_distinct():
    dice = np.random.default_rng(3)
    for _ in range(200):
        names = list({"".join(dice.choice(["ab" * 9, "c", "دار"], dice.integers(1, 6))) for _ in range(8)})
        assert len(set(short_names(names, 20))) == len(names)
