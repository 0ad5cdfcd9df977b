"""CSS colours, and their contrast as WCAG 2 defines it."""

from __future__ import annotations

import colorsys
import re
from typing import NamedTuple

READABLE_CONTRAST = 4.5  # level AA for body text
LARGE_TEXT_CONTRAST = 3.0

_NAMES = {
    "black": "#000",
    "white": "#fff",
    "gray": "#808080",
    "grey": "#808080",
    "silver": "#c0c0c0",
    "red": "#f00",
    "maroon": "#800000",
    "orange": "#ffa500",
    "gold": "#ffd700",
    "yellow": "#ff0",
    "olive": "#808000",
    "lime": "#0f0",
    "green": "#008000",
    "teal": "#008080",
    "cyan": "#0ff",
    "blue": "#00f",
    "navy": "#000080",
    "indigo": "#4b0082",
    "purple": "#800080",
    "magenta": "#f0f",
    "pink": "#ffc0cb",
    "brown": "#a52a2a",
    "transparent": "#0000",
}
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_NUMBER = r"(\d{1,3}(?:\.\d+)?%?|\.\d+%?)"
_FUNCTION = re.compile(
    rf"(rgb|hsl)a?\(\s*{_NUMBER}(?:deg)?[\s,]+{_NUMBER}[\s,]+{_NUMBER}(?:[\s,/]+{_NUMBER})?\s*\)"
)


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: float = 1.0

    @property
    def hex(self) -> str:
        return f"#{self.red:02x}{self.green:02x}{self.blue:02x}"

    @property
    def chroma(self) -> int:
        """0 for a grey, 255 for a pure hue."""
        return max(self.red, self.green, self.blue) - min(self.red, self.green, self.blue)

    @property
    def luminance(self) -> float:
        return 0.2126 * _linear(self.red) + 0.7152 * _linear(self.green) + 0.0722 * _linear(self.blue)

    def over(self, below: Colour) -> Colour:
        """What the eye sees where this colour is painted on an opaque one."""

        def mix(top: int, bottom: int) -> int:
            return round(top * self.alpha + bottom * (1 - self.alpha))

        return Colour(mix(self.red, below.red), mix(self.green, below.green), mix(self.blue, below.blue))


BLACK = Colour(0, 0, 0)
WHITE = Colour(255, 255, 255)


def parse_colour(text: str) -> Colour | None:
    """Reads hex, rgb(), hsl() and the common names. Anything else gives None."""
    text = text.strip().lower()
    if match := _HEX.fullmatch(_NAMES.get(text, text)):
        digits = match[1] if len(match[1]) > 4 else "".join(digit * 2 for digit in match[1])
        red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
        return Colour(red, green, blue, alpha / 255)
    if match := _FUNCTION.fullmatch(text):
        kind, first, second, third, opacity = match.groups(default="1")
        if kind == "rgb":
            channels = (_fraction(first, 255), _fraction(second, 255), _fraction(third, 255))
        else:
            channels = colorsys.hls_to_rgb(
                _fraction(first, 360), _fraction(third, 100), _fraction(second, 100)
            )
        return _from_fractions(*channels)._replace(alpha=_fraction(opacity, 1))
    return None


def contrast_ratio(first: Colour | str, second: Colour | str) -> float:
    """From 1 to 21. Opacity is ignored; ValueError for text that is no colour."""
    darker, lighter = sorted(_as_colour(colour).luminance for colour in (first, second))
    return (lighter + 0.05) / (darker + 0.05)


def with_contrast(colour: Colour, against: Colour, ratio: float = READABLE_CONTRAST) -> Colour:
    """The nearest shade of `colour` that reaches `ratio` against the other, keeping its hue."""
    hue, lightness, saturation = colorsys.rgb_to_hls(colour.red / 255, colour.green / 255, colour.blue / 255)
    goal = 0.0 if contrast_ratio(BLACK, against) >= contrast_ratio(WHITE, against) else 1.0
    for step in range(101):
        shade = _from_fractions(
            *colorsys.hls_to_rgb(hue, lightness + (goal - lightness) * step / 100, saturation)
        )
        if contrast_ratio(shade, against) >= ratio:
            break
    return shade


def _as_colour(value: Colour | str) -> Colour:
    colour = parse_colour(value) if isinstance(value, str) else value
    if colour is None:
        raise ValueError(f"{value!r} is not a colour")
    return colour


def _linear(channel: int) -> float:
    value = channel / 255
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


def _fraction(text: str, whole: float) -> float:
    return min(1.0, float(text[:-1]) / 100 if text.endswith("%") else float(text) / whole)


def _from_fractions(red: float, green: float, blue: float) -> Colour:
    return Colour(round(red * 255), round(green * 255), round(blue * 255))
