"""A balance report's figures in words, for the terminal and for the page."""

from collections.abc import Mapping
from typing import Any

Study = Mapping[str, Any]
_COARSE = 0.015  # An interval that reaches further may hide what a designer would mend.


def studies_of(result: Study) -> list[Study]:
    return [result, *filter(None, [result.get("versus")])]


def title_of(study: Study) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in study["arguments"].items()) or "as it is"


def table_of(result: Study) -> list[list[str]]:
    """A row for each figure: its name, and its value in each study."""
    columns = [_figures(each) for each in studies_of(result)]
    return [[name, *(each.get(name, "-") for each in columns)] for name in {**columns[-1], **columns[0]}]


def remarks_of(result: Study) -> dict[str, list[str]]:
    studies = studies_of(result)

    def gathered(key: str) -> list[str]:
        return [f"({title_of(each)}) " * (len(studies) > 1) + line for each in studies for line in each[key]]

    nothing = ["No seat has a clear advantage, and no move is always or never chosen."]
    remarks = {"Findings": gathered("findings") or nothing}
    for study in (each for each in studies if len(each["seats"]) > 1):
        reach = max(seat["advantage_ci95"][1] - seat["advantage"] for seat in study["seats"])
        if reach > _COARSE and not any(seat["is_clear"] for seat in study["seats"]):
            remarks["Findings"].append(
                f"In {study['games']:,} games, an advantage of {100 * reach:.0f} wins in 100 could go "
                "unseen: raise --games."
            )
    if "differences" in result:
        remarks["Differences"] = result["differences"] or ["None is clear."]
    return remarks | ({"Cautions": gathered("cautions")} if gathered("cautions") else {})


def _figures(study: Study) -> dict[str, str]:
    seats, skill, opening = study["seats"], study["against_random"], study["opening_moves"]
    figures = {"games": f"{study['games']:,}" + f", after {opening} random move(s)" * bool(opening)}
    for number, seat in enumerate(seats if len(seats) > 1 else []):
        low, high = (100 * each for each in seat["advantage_ci95"])
        figures[f"seat {number}'s advantage"] = (
            f"{100 * seat['advantage']:+.1f} wins in 100 ({low:+.1f} to {high:+.1f})"
        )
    if len(seats) > 1:
        figures["mean score by seat"] = ", ".join(f"{seat['mean']:+.2f}" for seat in seats)
        figures["draws"] = f"{study['draws']:.1%}"
    for name, key in [("moves in a game", "length"), ("a seat's score", "scores")]:
        figures[name] = "{mean:,.1f} (9 in 10 from {p5:,.5g} to {p95:,.5g})".format(**study[key])
    if late := study["comebacks"]:
        figures["half time's leader loses"] = f"{late['rate']:.1%}, by {late['by']}"
    if len(seats) == 1:
        return figures | {"random play scores": f"{skill['random_mean']:,.1f}"}
    return figures | {
        "against random, it wins": f"{skill['win_rate']:.1%}",
        "there, the score is due to": f"skill {skill['skill']:.0%}, deal and seat {skill['luck']:.0%}",
    }
