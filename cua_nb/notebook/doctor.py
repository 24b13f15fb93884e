"""`%cua doctor`: what works here, and how to get the rest."""

import importlib.metadata
import importlib.util

from IPython.display import display

from cua_nb.computers.doctor import Check, checks
from cua_nb.models.registry import default_model
from cua_nb.notebook import frontend, markup
from cua_nb.notebook.markup import cell, row, table, tag, text


def _python_checks() -> list[Check]:
    ocr = all(importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime"))
    model = default_model()
    found = [
        Check("OCR", ocr, "for ocr+literal", 'In the checkout: pip install ".[ocr]"', False),
        Check(
            "Language model",
            model != "ocr+literal",
            f"%%cua uses {model}",
            "For tasks in your own words, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.",
            False,
        ),
    ]
    if frontend.shows_html():
        version = importlib.metadata.version("ipykernel")
        remedy = 'For buttons that work while a cell runs: pip install "ipykernel>=7.4"'
        found.append(Check("ipykernel", frontend.delivers_while_awaiting(), version, remedy, False))
    return found


def show_report() -> None:
    found = [*checks(), *_python_checks()]
    broken = [check for check in found if check.essential and not check.ok]
    verdict = f"Missing: {', '.join(c.name for c in broken)}." if broken else "Ready to run."
    rows, lines = [], [verdict]
    for check in found:
        failed = ("✗", markup.RED) if check.essential else ("–", markup.AMBER)
        sign, colour = ("✓", markup.GREEN) if check.ok else failed
        remedy = None if check.ok else check.remedy
        name = cell(tag("b", f"{sign}  ", style=f"color:{colour}"), check.name, width="30%")
        rows.append(row(name, cell(tag("span", check.detail, style=markup.MUTED), text(remedy))))
        lines.append(f"{sign} {check.name}: {check.detail} {remedy or ''}".rstrip())
    html = markup.card(tag("b", verdict), table(*rows))
    display({"text/html": html, "text/plain": "\n".join(lines)}, raw=True)
