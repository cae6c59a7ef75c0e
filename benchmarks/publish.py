"""A race's results as tables and a chart, and their place in the docs."""

import platform
import re
import statistics
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

import rushlight as rl
from benchmarks.contenders import OURS, TASKS, Task
from benchmarks.race import Result
from benchmarks.workloads import OTHERS, SEQUENCES, WORKLOADS

Results = dict[str, dict[Task, Result]]  # by workload

DOCS = Path(__file__).parents[1] / "docs"
TITLES: dict[Task, str] = {
    "training": "Training step",
    "sample": "One sample",
    "batch": "The batch",
}
_COLOURS: dict[Task, str] = {"training": "#2563b0", "sample": "#d9730d", "batch": "#e9b574"}
_PACKAGES = {
    "PyTorch": "torch",
    "JAX": "jax",
    "ONNX Runtime": "onnxruntime",
    "OpenVINO": "openvino",
}


def tasks_of(workload: str) -> tuple[Task, ...]:
    """Those that its tables show."""
    return TASKS if workload in WORKLOADS else TASKS[:2] if workload in SEQUENCES else TASKS[:1]


def markdown(rows: Iterable[Iterable[object]]) -> str:
    head, *body = ([*map(str, row)] for row in rows)
    rule = ["---", *["--:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])


def milliseconds(seconds: float) -> str:
    time = 1e3 * seconds
    return f"{time:.3g}" if time < 100 else f"{time:,.0f}"


def _time_of(result: Result, contender: str) -> str:
    return milliseconds(result.seconds(contender)) if contender in result.rounds[0] else ""


def table(results: Results, task: Task) -> str:
    """Milliseconds, the ratio to the fastest peer and, for training, the peak memory."""
    rows = {workload: tasks[task] for workload, tasks in results.items() if task in tasks}
    names = list(dict.fromkeys(name for result in rows.values() for name in result.rounds[0]))
    weighed = [OURS, "PyTorch"] if "PyTorch" in names else []
    mean = statistics.geometric_mean(result.ratio for result in rows.values())
    return markdown(
        [
            [f"{TITLES[task]}, ms", *names, "Ratio", *(f"{name}, MB" for name in weighed)],
            *(
                [
                    workload,
                    *(_time_of(result, name) for name in names),
                    f"{result.ratio:.2f}×",
                    *(f"{result.peak_bytes[name] / 1e6:.0f}" for name in weighed),
                ]
                for workload, result in rows.items()
            ),
            ["Geometric mean", *[""] * len(names), f"{mean:.2f}×", *[""] * len(weighed)],
        ]
    )


def _mark(tag: str, text: str = "", **attributes: object) -> str:
    pairs = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>{text}</{tag}>\n"


def chart(results: Results) -> str:
    """One bar for each ratio, in SVG."""
    left, bar, top = 96, 13, 34
    scale = 480 / max(result.ratio for tasks in results.values() for result in tasks.values())
    marks, y = _mark("rect", width="100%", height="100%", fill="white"), top
    for place, (task, title) in enumerate(TITLES.items()):
        marks += _mark("rect", x=left + 130 * place, y=8, width=11, height=11, fill=_COLOURS[task])
        marks += _mark("text", title, x=left + 130 * place + 16, y=18)
    for workload, tasks in results.items():
        middle = y + bar * len(tasks) / 2 + 4
        marks += _mark("text", workload, x=left - 8, y=middle, text_anchor="end")
        for task, result in tasks.items():
            length = round(scale * result.ratio)
            marks += _mark("rect", x=left, y=y, width=length, height=bar - 2, fill=_COLOURS[task])
            label = f"{result.ratio:.2f}×"
            marks += _mark("text", label, x=left + length + 5, y=y + 10, font_size=11)
            y += bar
        y += 10
    even = round(left + scale)
    marks += _mark("path", d=f"M{even} {top - 4}V{y}", stroke="black", stroke_dasharray="3 3")
    marks += _mark("text", "the fastest peer", x=even, y=y + 14, text_anchor="middle")
    font = {"font_family": "sans-serif", "font_size": 13}
    return _mark("svg", marks, xmlns="http://www.w3.org/2000/svg", width=630, height=y + 22, **font)


def write_tables(tables: dict[str, str]) -> None:
    """Replaces what stands between <!-- name --> and <!-- end --> in the performance page."""
    page = (DOCS / "performance.md").read_text()
    for name, text in tables.items():
        page = re.sub(rf"(?s)(<!-- {name} -->).*?(<!-- end -->)", rf"\1\n{text}\n\2", page)
    (DOCS / "performance.md").write_text(page)


def _machine() -> str:
    facts = dict(re.findall(r"(?m)^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    processor = facts.get("model name", platform.machine())
    if "cpu family" in facts:  # a virtual machine's name may hide the generation
        processor += f" (family {facts['cpu family']}, model {facts['model']})"
    installed = {package.name: package.version for package in distributions()}
    peers = [f"{name} {installed[key]}" for name, key in _PACKAGES.items() if key in installed]
    return (
        f"{rl.get_num_threads()} threads of {processor}, with Rushlight's `{rl.instruction_set()}` "
        f"kernels, against {', '.join(peers)}."
    )


def publish(results: Results) -> list[str]:
    """Writes each table whose every workload and task was raced, and returns their names."""

    def complete(names: Iterable[str]) -> Results | None:
        is_raced = all(set(tasks_of(name)) <= results.get(name, {}).keys() for name in names)
        return {name: results[name] for name in names} if is_raced else None

    tables: dict[str, str] = {}
    if main := complete(WORKLOADS):
        tables |= {task: table(main, task) for task in TITLES}
        (DOCS / "speed.svg").write_text(chart(main))
    for name, workloads in ("others", list(OTHERS)), ("burgers", ["burgers"]):
        if raced := complete(workloads):
            tables[name] = table(raced, "training")
    if raced := complete(SEQUENCES):
        parts = _machine(), table(raced, "training"), table(raced, "sample")
        tables["sequences"] = "\n\n".join(parts)
    write_tables(tables)
    return list(tables)
