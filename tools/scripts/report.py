"""Writes the results of a benchmark or a survey into the manual, and keeps them beside it."""

import html
import json
import math
import re
import statistics
import sys
from pathlib import Path
from typing import NotRequired, TypedDict

ROOT = Path(__file__).resolve().parents[2]
BENCHMARK, SURVEY = ROOT / "docs/performance.json", ROOT / "docs/survey.json"
SURVEY_CASES = 180
HEADLINES = [
    "conv_u8_3x3",
    "conv_u8_5x5",
    "conv_u8_7x7",
    "conv_u8_9x9",
    "filter_f32_9x9",
    "gaussian_f32_15",
    "gaussian_u8_15",
    "fused_unsharp",
    "fused_ssim",
    "scatter_rows_add",
    "scatter_flat_add",
    "rows_f32_128_skewed",
    "grouped_spmm",
    "gemm_f32_8",
    "gemm_f16_32",
    "gemm_points",
    "gemm_f32_1024",
    "map_magnitude",
    "map_normalise_rgb",
]


class Row(TypedDict):
    case: str
    work: str
    us: float
    copy_us: float | None
    peer: str | None
    peer_us: float | None


class Result(TypedDict):
    commit: str
    gpu: str
    rows: list[Row]
    survey: NotRequired[int]


def copy_share(row: Row) -> float:
    return (row["copy_us"] or 0) / row["us"]


def speedup(row: Row) -> float | None:
    return row["peer_us"] / row["us"] if row["peer_us"] else None


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"


def table(rows: list[Row], columns: list[str]) -> str:
    def cells(row: Row) -> dict[str, str]:
        ratio, share = speedup(row), copy_share(row)
        return {
            "Case": f"`{row['case']}`",
            "Work": row["work"],
            "µs": f"{row['us']:.1f}",
            "Copy speed": f"{share:.0%}" if share else "",
            "Peer": row["peer"] or "not measured",
            "Peer's µs": f"{row['peer_us']:.1f}" if ratio else "",
            "Speed-up": times(ratio) if ratio else "",
        }

    rule = ["---" if column in ("Case", "Work", "Peer") else "--:" for column in columns]
    lines = [columns, rule, *([cells(row)[column] for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row], gpu: str) -> str:
    """Bars from 1× on a logarithmic scale, so that a loss points left."""
    bars = [(row, ratio) for row in rows if (ratio := speedup(row))]
    low = math.floor(math.log2(min(0.5, *(ratio for _, ratio in bars))))
    high = math.ceil(math.log2(max(2, *(ratio for _, ratio in bars))))
    width, left, right, top, pitch = 760, 170, 710, 62, 15
    bottom = top + pitch * len(bars)
    colours = {"NPP": "#2a6fb0", "PyTorch": "#d9772b", "CuPy": "#3a9152"}

    def x_of(ratio: float) -> float:
        return left + (math.log2(ratio) - low) / (high - low) * (right - left)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.1f}" y="{y}" {style}>{html.escape(words)}</text>'

    parts = [text(12, 24, f"Times faster than the peer, on an {gpu}", 'font-size="15"')]
    for place, (peer, colour) in enumerate(colours.items()):
        parts.append(text(445 + 100 * place, 24, f"■ against {peer}", f'fill="{colour}"'))
    for ratio in (2.0**power for power in range(low, high + 1)):
        stroke = "#555" if ratio == 1 else "#e4e4e4"
        parts.append(f'<path d="M{x_of(ratio):.1f} {top - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x_of(ratio), top - 10, f"{ratio:g}×", 'text-anchor="middle"'))
    for place, (row, ratio) in enumerate(bars):
        y, (start, end) = top + place * pitch, sorted([x_of(1), x_of(ratio)])
        colour = colours.get((row["peer"] or "").partition(" ")[0], "#888")
        parts.append(text(left - 8, y + 10, row["case"], 'text-anchor="end"'))
        parts.append(f'<path d="M{start:.1f} {y + 1}H{end:.1f}v11H{start:.1f}z" fill="{colour}"/>')
        parts.append(text(end + 4, y + 10, times(ratio)))
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 12}" '
        'font-family="sans-serif" font-size="11" fill="#222">'
        '<rect width="100%" height="100%" fill="#fff"/>'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def fill(page: str, marker: str, content: str) -> None:
    """Replaces what stands between the page's two markers of this name."""
    marked = re.compile(rf"(?<=<!-- {marker} -->\n).*(?=<!-- end of {marker} -->)", re.DOTALL)
    text, count = marked.subn(lambda _: f"{content}\n", (ROOT / page).read_text("utf-8"))
    if count != 1:
        sys.exit(f"report: {page} has no place marked for the figures")
    (ROOT / page).write_text(text, "utf-8")


def origin(result: Result, options: str, file: Path) -> str:
    where = f"on an {result['gpu']}, at commit `{result['commit']}`"
    return f"One run of `./dev bench {options}` {where} ([the file]({file.name}))."


def report_benchmark(result: Result) -> None:
    rows, gpu = result["rows"], result["gpu"]
    headlines = [row for row in rows if row["case"] in HEADLINES and row["peer_us"]]
    if len(headlines) < len(HEADLINES):
        raise ValueError("it is not from a full run with the peers")
    everything = table(rows, ["Case", "Work", "µs", "Copy speed", "Peer", "Peer's µs", "Speed-up"])
    heading = origin(result, "--json FILE", BENCHMARK)
    fill("docs/performance.md", "measured", f"{heading}\n\n{everything}")
    brief = table(headlines, ["Work", "µs", "Copy speed", "Peer", "Speed-up"])
    fill("README.md", "measured", f"On an {gpu}, each beside its peer in one run:\n\n{brief}")
    (ROOT / "docs/images/speed.svg").write_text(chart(rows, gpu), "utf-8")


def report_survey(result: Result) -> None:
    rows = sorted(result["rows"], key=copy_share)
    ratios = [ratio for row in rows if (ratio := speedup(row))]
    if len(rows) < SURVEY_CASES or not ratios:
        raise ValueError("it is not from a full survey with the peers")
    low, median, high = statistics.quantiles(map(copy_share, rows), method="inclusive")
    lost = [row for row in rows if (speedup(row) or 1) < 1]
    headline = (
        f"On {len(rows)} filter, scatter and product cases [drawn at random](docs/performance.md#the-survey) "
        f"from the work that users bring, the median is **{median:.0%} of copy speed** and\n"
        f"{times(statistics.median(ratios))} the speed of the best peer, on an {result['gpu']}. "
        f"A peer wins {len(lost) or 'none'} of them."
    )
    fill("README.md", "surveyed", headline)
    listed = rows[:10] + [row for row in lost if row not in rows[:10]]
    paragraphs = [
        origin(result, f"--survey {result['survey']} --json FILE", SURVEY),
        f"The quartiles of copy speed are {low:.0%}, {median:.0%} and {high:.0%}. A peer wins "
        f"{len(lost) or 'none'} of the {len(ratios)} cases that have one.\n"
        "These are the ten furthest from a copy, and any that a peer wins:",
        table(listed, ["Case", "µs", "Copy speed", "Peer", "Speed-up"]),
    ]
    fill("docs/performance.md", "surveyed", "\n\n".join(paragraphs))


def main(path: Path) -> None:
    source = path.read_text("utf-8")
    result: Result = json.loads(source)
    report, file = (report_survey, SURVEY) if "survey" in result else (report_benchmark, BENCHMARK)
    report(result)
    file.write_text(source, "utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        try:
            main(Path(argument))
        except (OSError, ValueError, KeyError) as error:
            sys.exit(f"report: cannot use {argument}: {error!r}")
