"""HTML that is built from elements, so that any other string stays text."""

import html

_VOID = {"img", "meta"}


class Markup(str):
    """Finished HTML."""

    __slots__ = ()


def element(tag: str, *children: object, **attributes: object) -> Markup:
    """In an attribute's name, "_" stands for "-", or ends a keyword such as `class_`."""
    settings = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for name, value in attributes.items()
    )
    inside = "".join(
        child if isinstance(child, Markup) else html.escape(str(child)) for child in children
    )
    return Markup(f"<{tag}{settings}>" if tag in _VOID else f"<{tag}{settings}>{inside}</{tag}>")
