"""A picture as an output that shows anywhere: with no kernel, and in a notebook that is not trusted."""

from __future__ import annotations

import base64
import secrets
from html import escape

# Where JupyterLab has lost a widget it says "model not found". The picture that follows stands in for it.
_HIDE_DEAD_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ .jp-OutputArea-child .pd-still):not(:has(.pd-root))"
    "{display:none}</style>"
)


def new_token() -> str:
    """By which a live widget finds its own pictures, and hides them."""
    return secrets.token_hex(8)


def image(svg: str, text: str) -> str:
    """An untrusted notebook shows no SVG output, but it does show an image element, where no script runs."""
    data = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{escape(text)}" src="data:image/svg+xml;base64,{data}">'


def bundle(svg: str, text: str, token: str) -> dict[str, str]:
    html = f'<div class="pd-still pd-still-{token}">{_HIDE_DEAD_WIDGET}{image(svg, text)}</div>'
    return {"text/html": html, "image/svg+xml": svg, "text/plain": text}
