"""Write the table of ops in docs/file-format.md or, with --check, see that it is still true."""

import re
import sys
from collections import defaultdict
from pathlib import Path

from rushlight import FrozenModel

PAGE = Path(__file__).parents[1] / "docs" / "file-format.md"
HEADING = "| Op | Operands | Attributes | Remark |\n|---|---|---|---|\n"


def table() -> str:
    """Ops that differ only in their names share a row."""
    rows = defaultdict(list)
    for name, (*form, is_formula) in FrozenModel._ops().items():
        if not is_formula:  # the page speaks of those in a paragraph
            rows[tuple(form)].append(name)
    return HEADING + "".join(
        f"| {_code(names)} | {', '.join(operands.split())} | {_code(attributes.split())} "
        f"| {remark} |\n"
        for (operands, attributes, remark), names in rows.items()
    )


def _code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def main(check: bool) -> int:
    """Return an exit status."""
    page = PAGE.read_text(encoding="utf-8")
    current = re.sub(re.escape(HEADING) + r"(\|.*\n)*", lambda _: table(), page)
    if check and (current != page or HEADING not in page):
        print("The table of ops in docs/file-format.md is out of date: run `make stubs`.")
        return 1
    if not check:
        PAGE.write_text(current, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(check="--check" in sys.argv))
