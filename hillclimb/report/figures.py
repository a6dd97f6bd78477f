"""How every view writes scores, money, time and counts."""

import math

from attrs import frozen

from hillclimb.model.evidence import Gain

_MOST_DIGITS = 15


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits, without trailing zeros, and never rounding a whole part."""
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


@frozen
class Scale:
    """Writes the scores of one search."""

    timed: bool = False
    digits: int = 3

    @classmethod
    def apart(cls, timed: bool, *scores: float | None) -> Scale:
        """With as many digits as it takes to tell these scores apart, rounding errors aside."""
        distinct = {float(f"{score:.13g}") for score in scores if score is not None}
        for digits in range(3 if timed else 4, _MOST_DIGITS):
            scale = cls(timed, digits)
            if len(set(map(scale, distinct))) == len(distinct):
                break
        return scale

    def __call__(self, score: float | None) -> str:
        if score is None:
            return "–"
        if not self.timed:
            return number(score, self.digits)
        if 0 < abs(score) < 1:
            return f"{number(score * 1000, self.digits)} ms"
        return f"{number(score, self.digits)} s"

    def signed(self, gain: float) -> str:
        return f"+{self(gain)}" if gain > 0 else self(gain)

    def interval(self, gain: Gain, label: str = "95% interval ") -> str:
        """A gain with its interval, or alone if it is exact."""
        estimate = self._for(gain).signed(gain.estimate)
        return estimate if gain.low == gain.high else f"{estimate} ({label}{self.span(gain)})"

    def span(self, gain: Gain) -> str:
        return " to ".join(map(self._for(gain), (gain.low, gain.high)))

    def _for(self, gain: Gain) -> Scale:
        return Scale.apart(self.timed, gain.low, gain.high) if self.timed else Scale()


def percent(part: float, whole: float | None) -> str:
    """Empty where a share of `whole` would mean nothing."""
    if whole is None or whole <= 0 or abs(part) > 1000 * whole:
        return ""
    share = 100 * part / whole
    return f"{number(share, 2 if abs(share) < 10 else 3)}%"


def money(dollars: float | None, known: float = 0.0) -> str:
    """None is an unknown sum, of which a part may be `known`."""
    if dollars is None:
        return f"unknown (at least {money(known)})" if known else "unknown"
    return f"${number(dollars, 2)}" if dollars < 0.01 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02d}m"
    return f"{minutes}m{rest:02d}s" if minutes else f"{rest}s"
