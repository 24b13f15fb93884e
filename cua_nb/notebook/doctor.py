"""`%cua doctor`: what works here, and how to get the rest."""

import importlib.metadata

from IPython.display import display

from cua_nb.computers.doctor import Check
from cua_nb.notebook import frontend, health, markup
from cua_nb.notebook.markup import cell, row, table, tag, text

_COLOURS = {"✓": markup.GREEN, "✗": markup.RED, "–": markup.AMBER}


def _kernel_checks() -> list[Check]:
    if not frontend.shows_html():
        return []
    version = importlib.metadata.version("ipykernel")
    remedy = 'For buttons that work while a cell runs: pip install "ipykernel>=7.4"'
    return [Check("ipykernel", frontend.delivers_while_awaiting(), version, remedy, False)]


def show_report() -> None:
    found = [*health.common_checks(), *_kernel_checks()]
    rows = []
    for check in found:
        sign, remedy = health.sign(check), None if check.ok else check.remedy
        name = cell(tag("b", f"{sign}  ", style=f"color:{_COLOURS[sign]}"), check.name, width="30%")
        rows.append(row(name, cell(tag("span", check.detail, style=markup.MUTED), text(remedy))))
    html = markup.card(tag("b", health.verdict(found)), table(*rows))
    plain = "\n".join([health.verdict(found), *map(health.line, found)])
    display({"text/html": html, "text/plain": plain}, raw=True)
