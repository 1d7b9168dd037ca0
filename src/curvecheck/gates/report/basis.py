"""What the batch was compared with, and what the error rate assumes."""

from curvecheck.core.words import count, join, names, percent, quote
from curvecheck.gates.batches.cutting import PERIODS
from curvecheck.gates.examination import Examination
from curvecheck.gates.limits.between_batches import SHORT_HISTORY
from curvecheck.gates.reference import Reference
from curvecheck.gates.settings import Settings, plain_name
from curvecheck.gates.wording import batches_text


def basis(found: Examination) -> list[str]:
    reference, settings, history = found.reference, found.settings, found.comparison.history
    rate = percent(settings.false_alarm)
    tolerated = f"shifts under {settings.tolerance:g} standard deviations do not count"
    if found.summary is None:
        return []
    rows = count(found.summary.n_rows or 0, "batch row")
    if found.comparison.is_sample:
        lines = [
            f"{rows} against {count(reference.baseline.n_rows or 0, 'reference row')}, with no "
            f"history. A batch drawn at random from the reference's source fails at most {rate} of "
            f"the time; {tolerated}. Real batches differ more: to allow for that, give a list of "
            "past batches, or a reference with dated rows."
        ]
    else:
        period = PERIODS.get(history.every or "", history.every)
        cut = f", cut by {period} on {quote(reference.time)}" if period else ""
        lines = [
            f"{rows} against {batches_text(len(history))}{cut}. A batch that varies as those did "
            f"fails about {rate} of the time; {tolerated}."
        ]
        if len(history) < SHORT_HISTORY:
            lines.append("So few batches cannot show how much they vary, so the limits are wide.")
    if found.comparison.length != 1:
        lines.append(
            f"The batch covers {found.comparison.length:.2g} times as long as those, which the "
            "limit on its rows allows for. Fit with every= to say how long a batch should be."
        )
    calendar = [name for name, role in found.roles.items() if role.is_calendar]
    if calendar and found.comparison.is_later:
        lines.append(
            f"These follow the calendar, so their values are not checked: {names(calendar)}."
        )
    if settings.ignore:
        lines.append(f"Not checked: {join(map(quote, map(plain_name, settings.ignore)))}.")
    return lines


def describe_gate(reference: Reference) -> list[str]:
    """What a screen holds for ``validate``."""
    lines, dated = [], "" if reference.time is None else f", dated by {quote(reference.time)}"
    if (history := reference.own_history) is not None:
        lines.append(f"History: {batches_text(len(history))}{dated}.")
    elif reference.histories:
        cuts = (count(len(past), PERIODS[past.every or ""]) for past in reference.histories)
        lines.append(f"History: {join(cuts)}{dated}. A batch is compared with those most like it.")
    if calendar := [name for name, role in reference.roles.items() if role.is_calendar]:
        lines.append(f"These follow the calendar: {names(calendar)}.")
    if reference.accepted:
        lines.append(
            f"Accepted changes, which rows are not screened for: {names(reference.accepted)}."
        )
    defaults = vars(Settings())
    if saved := [
        name for name, value in vars(reference.settings).items() if value != defaults[name]
    ]:
        lines.append(f"Saved settings: {join(saved, 9)}.")
    return lines
