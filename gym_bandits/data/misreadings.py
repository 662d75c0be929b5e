"""Refuse a table whose names and values suggest that it is not what it was given as."""

import re

import numpy as np
import pandas as pd

from gym_bandits.data.cells import SYMBOL, listed
from gym_bandits.data.columns import PROPENSITY, name_words, named_like

# The patterns are matched against a name's words, in lower case and joined by single spaces.
PEOPLE = r"(visitor|user|recipient|trial)(s| ?count)\b|^(traffic|sample size|n)$"
EVENTS = r"(impression|session|visit|view|exposure|attempt|click)(s| ?count)\b"  # one visitor's too
TRIALS = rf"\b(n|num|total|unique|page)?({PEOPLE}|{EVENTS})|^(count|impr|shown|sent|reach)$"
NO_TOTAL = r"\b(per|id|rate|avg|average|mean|previous|prior|past)\b"
COST = (
    r"\b(total|log)?(costs?|loss(es)?|expenses?|penalt(y|ies)|errors?|regret|latenc(y|ies)|r?mse"
    r"|cp[acm]|(load|response|wait|waiting) time)\b"
)
NO_COST = (
    r"\b(neg|negated|negative|minus|inverse|no|after|net of|free|saved|savings?|reduction|profit)\b"
    rf"|\b(per|weight) {COST}"
)
NO_COUNT = (
    r"\b(revenue|value|amount|spend|spent|cost|price|profit|income|earnings|turnover|gmv|usd|eur"
    r"|gbp|rate|ratio|percent|pct|ctr|cvr|per)s?\b"
)
CONVERSIONS = r"conv|sale|purchase|order|result|success|lead|sign ?up|install|click|goal|action"
ACTION = r"arm|action|variant|variation|treatment|page|item|offer|ad"
ARM = r"((ab|test|experiment|treatment) ?)?({})( ?(id|index|number))?"
CONTROL = r"\b(control|baseline|original|placebo)\b"
REWARD = r"((is|has|did) )?(reward|click(ed)?|convert(ed)?|conversion|purchased?|bought{})s?"
NO_REVENUE = "Totals of revenue hide how much visitors vary, so for revenue give a row for each."


def check_not_totals(unused: pd.DataFrame, name: str, rewards: np.ndarray, remedy: str) -> None:
    """Refuse an unused column that counts more trials in a typical row than one visitor has.

    Args:
        unused: The columns that were not asked for.
        name: The name of the column of rewards.
        rewards: Each row's reward.
        remedy: What to do if the rows are totals. `{name}` in it stands for the unused column.
    """
    binary = np.isin(rewards, (0, 1)).all()
    for other, column in () if re.search("rating|stars", name_words(name)) else unused.items():
        if not re.search(TRIALS, words := name_words(other)) or re.search(NO_TOTAL, words):
            continue
        digits = column.astype(str).str.replace(r"[.,'’\s](?=\d{3}\b)", "", regex=True)
        counts = pd.to_numeric(digits, errors="coerce").astype(float)
        if re.search(PEOPLE, words):
            typical: float = 10 if binary else 2
        else:
            typical = np.inf if binary else 10 if np.mean(rewards <= counts) >= 0.9 else 100
        if counts.count() and counts.median() >= typical:
            raise ValueError(
                f"The column {other!r} is not used, so each row would count as one pull. If a row "
                f"holds the successes out of that many trials, {remedy.format(name=other)}. "
                "If each row is one pull, drop or rename that column."
            )


def check_successes(name: str, values: np.ndarray) -> None:
    """Refuse money or a rate as successes. Advertising tools do write fractions of conversions."""
    words, fractions = name_words(name), (values % 1 > 0).any()
    unknown = fractions and not re.search(CONVERSIONS, words)
    if unknown or re.search(NO_COUNT, words) or re.search(SYMBOL, name):
        raise ValueError(
            f"Column {name!r} looks like money or a rate, but must count the successes out of "
            f"trials_column. If it does, name it 'conversions'. {NO_REVENUE}"
        )


def check_not_costs(names: list[str], highest: float) -> None:
    """Refuse rewards that are all named like costs, unless they were already negated."""
    words = map(name_words, names)
    if highest > 0 and all(re.search(COST, w) and not re.search(NO_COST, w) for w in words):
        raise ValueError(
            f"The rewards in {listed(names, 3)} are named like a cost or a loss, but agents seek "
            "the highest reward. If lower is better, pass minimize=True, which negates them. "
            "If higher is better, pass minimize=False."
        )


def check_not_visitors(names: list[str], highest: np.ndarray) -> None:
    """Refuse columns that are taken for arms, but are named like a visitor's arm or reward."""
    pattern = REWARD.format("|success(es)?|outcome|revenue|sale|rating")
    # "Treatment" is an arm beside "control", as is "action" among genres that are rated alike.
    alike = len(names) > 2 and np.ptp(highest) == 0
    if not alike and not any(re.search(CONTROL, name_words(name)) for name in names):
        pattern += "|" + ARM.format(f"{ACTION}|group|version|condition|bucket")
    # A numbered name, such as "Ad 1", is an arm's.
    if any(re.fullmatch(pattern, name_words(n)) for n in names if not re.search(r"\d", n)):
        raise ValueError(
            f"Each of the columns {listed(names, 5)} would be an arm, but their names suggest a "
            "row for each visitor. If so, pass arm_column= and reward_column=. If they are arms, "
            "list them in reward_column=[...]."
        )


def check_not_log(features: list[str], label: str) -> None:
    """Refuse a classification table that has two of a log's action, reward and propensity."""
    rewards = [name for name in features if re.fullmatch(REWARD.format(""), name_words(name))]
    signs = rewards[:1] + named_like(PROPENSITY, features)[:1]
    is_action = bool(re.fullmatch(ARM.format(ACTION), name_words(label)))
    if len(signs) + is_action >= 2:
        raise ValueError(
            f"With {listed(signs)}, this table looks like a log of actions. Contextual-v0 pays for "
            f"guessing {label!r}, whatever an action earned. For a log, use replay. If it is no "
            f"log, rename or remove {listed(signs)}."
        )
