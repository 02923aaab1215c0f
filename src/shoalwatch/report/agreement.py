"""`evaluation.html`, for results that are compared with a lab's own."""

from pathlib import Path

from shoalwatch.metrics.agreement import Agreement
from shoalwatch.report.charts import COLOURS, RULE, as_picture, chart_axes
from shoalwatch.report.pages import write_page


def write_agreement(path: Path, agreement: Agreement, results: str, data: str) -> None:
    points: dict[str, list[tuple[float, float]]] = {
        "MaxN of all fish": [(pair.lab, pair.ours or 0) for pair in agreement.all_fish],
        "MaxN by taxon": [(pair.lab, pair.ours) for pair in agreement.by_taxon if pair.ours is not None],
        "Mean length, mm": [(pair.lab_mean_mm, pair.our_mean_mm) for pair in agreement.lengths],
    }
    charts = {title: _scatter(pairs) for title, pairs in points.items() if pairs}
    write_page("agreement.html", path, agreement=agreement, charts=charts, results=results, data=data)


def _scatter(pairs: list[tuple[float, float]]) -> str:
    top = max(1.08 * max(map(max, pairs)), 5)
    lab, ours = zip(*pairs, strict=True)
    with chart_axes(270, left_pt=44, bottom_pt=32) as axes:
        axes.plot([0, top], [0, top], color=RULE, zorder=1)
        axes.scatter(lab, ours, s=22, color=COLOURS[0], alpha=0.5, linewidths=0, clip_on=False)
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="The lab", ylabel="shoalwatch")
        axes.locator_params(integer=True, nbins=6)
        return as_picture(axes)
