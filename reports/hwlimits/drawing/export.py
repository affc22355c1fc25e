"""Makes a figure stand alone, on a page or in a paper: its words, its size and its fonts."""

import json
import sys
import textwrap

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from .canvas import INK, MUTED, WIDTH, Record, short

# Type of 8.5 points then stays above 5.5, which is about the least that journals print.
_LEAST_SCALE = 0.65
_FONT = "DejaVu Sans"


def fonts_for(requests: list[Record]) -> list[str]:
    """Gives the files of installed fonts for the letters that matplotlib's own lacks, and names those that none has."""

    def lacking(letters: set[str], file: str) -> set[str]:
        try:
            known = font_manager.get_font(file).get_charmap()
        except (OSError, RuntimeError):
            return letters
        return {letter for letter in letters if ord(letter) not in known}

    used = {letter for letter in set(json.dumps(requests, ensure_ascii=False)) if letter.isprintable()}
    missing = lacking(used, font_manager.findfont(_FONT))
    files = []
    for file in sorted(font_manager.findSystemFonts(), key=_plainest_first) if missing else []:
        if (left := lacking(missing, file)) != missing:
            files.append(file)
            missing = left
    if missing:
        print(
            f"hwlimits: no installed font has {''.join(sorted(missing))[:20]}, which the figures show as boxes; "
            "install one, such as Noto Sans CJK, or give other names with --label",
            file=sys.stderr,
        )
    return files


def _plainest_first(file: str) -> tuple[bool, bool, str]:
    return "sans" not in file.lower(), "regular" not in file.lower(), file


def use_fonts(files: list[str]) -> None:
    for file in files:
        font_manager.fontManager.addfont(file)
    mpl.rcParams["font.family"] = [_FONT, *(font_manager.get_font(file).family_name for file in files)]


def _shrink(figure: Figure, scale: float) -> None:
    for axes in figure.axes:
        # This makes the ticks, which would otherwise come later and at their usual size.
        axes.get_xticklabels()
        axes.get_yticklabels()
    for artist in set(figure.findobj()):
        if isinstance(artist, Text):
            artist.set_fontsize(scale * float(artist.get_fontsize()))
        elif isinstance(artist, Line2D):
            artist.set(linewidth=scale * artist.get_linewidth(), markersize=scale * artist.get_markersize())


def stand_alone(figure: Figure, request: Record) -> None:
    """Gives it exactly the size that was asked for, with the title and the subject above and the caption below."""
    width = request["width"] or WIDTH
    scale = min(1, max(_LEAST_SCALE, width / WIDTH))
    if scale < 1:
        _shrink(figure, scale)
    title, subject, caption = (
        "" if request["is_bare"] else textwrap.fill(short(request[key], 400), int(letters * width / WIDTH / scale))
        for key, letters in (("title", 52), ("subject", 78), ("caption", 78))
    )
    large, small = 11 * scale, 8.5 * scale
    for_title, for_subject, for_caption = (
        1.3 * size / 72 * (text.count("\n") + 1.3) if text else 0
        for text, size in ((title, large), (subject, small), (caption, small))
    )
    words = for_title + for_subject + for_caption
    height = request["height"] or figure.get_figheight() * scale + words
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained", rect=(0, for_caption / height, 1, max(0.1, 1 - words / height)))
    figure.text(0.015, 1 - 0.04 / height, title, size=large, weight="bold", color=INK, va="top")
    figure.text(0.015, 1 - (0.04 + for_title) / height, subject, size=small, color=MUTED, va="top")
    figure.text(0.015, 0.04 / height, caption, size=small, color=MUTED, va="bottom")
