"""The words that explain a run's scores: what each metric measures, and what the other terms in its tables mean."""

from ...judge.statistics import RESAMPLES
from ..benchmarks.benchmark import Benchmark
from ..benchmarks.registry import find_benchmark
from ..tasks.judging import JudgeProtocol
from .results import Results
from .scores import MIN_TRUSTED_UNITS

_PROTOCOLS: dict[JudgeProtocol, str] = {
    "balanced": (
        "The balanced one is WorldState's own. Each question is asked alone, with only the frames that it is about, "
        "and its options take turns at being first. The papers' scores were not made in this way."
    ),
    "official": (
        "The official one shows what the benchmark's own tool shows, and asks all of a case's questions in one "
        "request. The instructions are in WorldState's words."
    ),
    "paper": "The paper one is as the official one, and also shows the history clips, as the StateAgent paper says.",
}
_UNSCORED = (
    "The case has no score, because its clip is only a captioned draft, the judge gave no clear answer, an error "
    "stopped the judging or measuring, or a service lost or failed a request. It is left out of every score, and is "
    "neither a pass nor a zero."
)


def direction(benchmark: Benchmark, metric: str) -> str:
    """Returns the words that say which way a metric is better."""
    return "lower is better" if metric in benchmark.lower_is_better else "higher is better"


def terms(results: Results) -> dict[str, str]:
    """Returns the meaning of each term, other than the metrics, that a reader of these results needs."""
    benchmark = find_benchmark(results.setup.benchmark)
    units = "pairs" if any(row.pair for row in results.rows) else "cases"
    meanings = dict(benchmark.terms)
    if len(benchmark.protocols) > 1:
        meanings["Protocol"] = _describe_protocol(results)
    left_out = "the seed or the judge's mistakes" if benchmark.needs_judge else "the seed"
    meanings["Interval"] = (
        f"The numbers in brackets are a 95% confidence interval, from {RESAMPLES:,} bootstrap draws of the {units}. "
        f"It needs at least {MIN_TRUSTED_UNITS} {units} to draw from, and does not allow for {left_out}."
    )
    statuses = {row.status for row in results.rows}
    if "no_clip" in statuses:
        meanings["No clip"] = f"The clip is missing, or an error kept it from being made. {benchmark.no_clip_effect}"
    if "unscored" in statuses:
        meanings["Unscored"] = _UNSCORED
    meanings["n/a"] = "No case counts towards this score."
    return meanings


def legend_markdown(results: Results) -> str:
    """Returns a Markdown list with a line for each metric, and another with a line for each term."""
    benchmark = find_benchmark(results.setup.benchmark)
    lines = [benchmark.purpose, ""]
    for metric, heading in benchmark.metrics.items():
        lines.append(f"- {heading} ({direction(benchmark, metric)}). {benchmark.meanings[metric]}")
    lines += ["", "Terms:", ""]
    for term, meaning in terms(results).items():
        lines.append(f"- {term}. {meaning}")
    return "\n".join(lines)


def _describe_protocol(results: Results) -> str:
    setup = results.setup
    introduction = "It sets what the judge is shown, and how it is asked."
    if not setup.judge:
        return f"{introduction} These answers come from the benchmark's own tool."
    if setup.has_earlier_protocol:
        return f"{introduction} These answers come from an earlier release, which asked each question separately."
    return f"{introduction} {_PROTOCOLS[setup.protocol]}"
