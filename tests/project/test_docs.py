import inspect
import re

import pytest

import rushlight as rl
from rushlight import nn, optim
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Indented samples are fragments.
SAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    )
}
MODULES = [
    rl,
    rl.autograd,
    rl.classic,
    rl.data,
    nn,
    nn.functional,
    nn.init,
    nn.utils,
    optim,
    optim.lr_scheduler,
]
CLASSES = [rl.Tensor, nn.Module, optim.Optimizer, optim.lr_scheduler.LRScheduler]


def public_members(owner):
    names = getattr(owner, "__all__", [name for name in dir(owner) if not name.startswith("_")])
    return {
        name: getattr(owner, name) for name in names if not inspect.ismodule(getattr(owner, name))
    }


@pytest.mark.parametrize("code", SAMPLES.values(), ids=SAMPLES)
def test_the_samples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize("owner", MODULES + CLASSES, ids=lambda owner: owner.__name__)
def test_every_public_name_is_in_the_reference_and_has_a_docstring(owner):
    page = {rl.classic: "from-network-h.md", rl.data: "data.md"}.get(owner, "reference.md")
    listed = set(re.findall(r"[`.](\w+)(?=[`(])", (ROOT / "docs" / page).read_text()))
    members = public_members(owner)
    assert [name for name in members if name not in listed and name.rstrip("_") not in listed] == []
    # pybind11 starts a docstring with the signature.
    assert [
        name
        for name, member in members.items()
        if not re.sub(rf"^{name}\(.*", "", member.__doc__ or "").strip()
    ] == []


@pytest.mark.parametrize(
    ("compiled", "public"),
    [
        ("", rl),
        ("classic", rl.classic),
        ("nn", nn),
        ("functional", nn.functional),
        ("init", nn.init),
        ("utils", nn.utils),
        ("optim", optim),
        ("lr_scheduler", optim.lr_scheduler),
    ],
)
def test_every_compiled_name_is_exported(compiled, public):
    bound = public_members(getattr(rl._core, compiled, rl._core))
    assert bound and bound.items() <= public_members(public).items()


def test_the_format_describes_every_op_of_a_graph():
    formulas = (ROOT / "cpp/src/backend/formulas.h").read_text()
    page = (ROOT / "docs/file-format.md").read_text()
    ops = rl.FrozenModel._ops()
    assert [op for op in ops if f"`{op}`" not in page and f"X({op}," not in formulas] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", prose):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
