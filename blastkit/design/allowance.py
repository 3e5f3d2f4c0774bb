"""Limits that only a share of blasts must meet, such as "6 mm/s for 95%, 12 at most"."""

import numpy as np
import pandas as pd

from blastkit.data.blasts import blast_numbers, days
from blastkit.data.reader.shots import WINDOW_MIN
from blastkit.data.reader.times import moments
from blastkit.design.limits import CANNOT_TELL, COMPLIES, EXCEEDS
from blastkit.vocabulary.quantities import CENSORED_SUFFIX, QUANTITIES


def settle_allowance(judged: pd.DataFrame, events: pd.DataFrame, copied: np.ndarray) -> None:
    """Judge readings between a limit and its ceiling by their share of a station's blasts.

    Such a reading complies if every period of the record that holds it keeps to the share, and
    exceeds if one does not. ``judged`` and ``events`` are both numbered from 0.
    """
    if not judged["allowance"].any():
        return
    places = events.reindex(columns=["station_id", "receiver", "site"]).astype(object)
    station = places.groupby(list(places), dropna=False).ngroup()
    tally = _tally(judged, events, station, copied)
    # Unlabelled rows may pool far stations with near ones, which would thin the share out.
    texts = [n for n in events.select_dtypes(exclude="number") if n not in QUANTITIES]
    may_be_place = any(events[n].nunique() > 1 for n in texts if not n.endswith(CENSORED_SUFFIX))
    all_named = "blast_id" in events and events["blast_id"].notna().all()
    one_place = all_named and not may_be_place and not {"station_id", "receiver"} & set(events)
    labelled = places[["station_id", "receiver"]].notna().any(axis=1) | one_place

    allowed = judged[judged["allowance"]]
    at_station = dict(list(tally.groupby(station)))
    for (number, share, months), rows in allowed.groupby([station, "share", "months"]):
        own = at_station[number]
        periods, is_dated = _periods(own, int(months)), own["day"].notna().any()
        for row, day in own["day"][rows.index].items():
            holding = (
                periods
                if pd.isna(day)
                else periods[(periods["start"] <= day) & (day < periods["end"])]
            )
            verdict, reason = _verdict(holding, share, int(months), is_dated, labelled[row])
            if verdict == COMPLIES or judged.at[row, "over"]:
                judged.loc[row, ["verdict", "reason"]] = verdict, reason


def _tally(
    judged: pd.DataFrame, events: pd.DataFrame, station: pd.Series, copied: np.ndarray
) -> pd.DataFrame:
    """For each row, its day and what it adds to each count of its station's blasts."""
    named = events.get("blast_id", pd.Series(np.nan, events.index)).notna()
    blast = pd.Series(
        np.where(named, blast_numbers(events.filter(["blast_id", "date"])), -1 - events.index)
    )
    # A row with no blast ID that only repeats a reading of that moment may be a copy.
    moment = pd.concat([events.filter(["date", "time"]), judged["measured"], station], axis=1)
    repeated = copied | (~named & moment.duplicated() & ("date" in events))
    # A lorry can trigger a seismograph too, and must not thin the share out.
    same_day = pd.concat([days(events), station], axis=1).duplicated() & ("date" in events)
    unproven = ~named & (same_day | named.any() | ("file" in events))
    # Two rows under one ID are one shot if minutes apart, two if hours apart, else either.
    timed = moments(events, timed=True)
    gaps = timed.sort_values().groupby([station, blast]).diff() > pd.Timedelta(minutes=WINDOW_MIN)
    shot = gaps.groupby([station, blast]).cumsum().sort_index()

    def once(rows: pd.Series, *keys: pd.Series) -> pd.Series:
        return rows & ~pd.concat([rows, station, blast, *keys], axis=1).duplicated()

    either = shot.where(timed.notna(), -1 - events.index.to_numpy())
    return pd.DataFrame(
        {
            "day": moments(events).dt.normalize().groupby(blast).transform("first"),
            "over": once(judged["over"] & ~repeated, shot),
            "doubtful": once((judged["verdict"] != COMPLIES) & ~(copied & named), either),
            "blasts": once(~repeated & ~unproven),
            "most_blasts": once(pd.Series(True, events.index), either),
        }
    )


def _periods(tally: pd.DataFrame, months: int) -> pd.DataFrame:
    """The counts in each period of so many months within the record, or else in the whole of it."""
    counts, dated = tally.drop(columns="day"), tally["day"].notna()
    if not dated.any():
        return counts.sum().to_frame().T
    daily = counts[dated].groupby(tally["day"]).sum()
    length, day = pd.DateOffset(months=months), pd.Timedelta(days=1)
    first, last = daily.index[0], max(daily.index[0], daily.index[-1] + day - length)
    # The counts change only where a blast leaves or enters.
    starts = (daily.index + day).union(daily.index + day - length).union([first, last])
    starts = starts[(starts >= first) & (starts <= last)].union(daily.index[daily.index <= last])
    ends = (starts + length).where(starts < last, max(last + length, daily.index[-1] + day))
    totals = np.vstack([np.zeros(daily.shape[1], int), daily.cumsum()])
    sums = totals[daily.index.searchsorted(ends)] - totals[daily.index.searchsorted(starts)]
    # A row with no date may lie in any period.
    periods = pd.DataFrame(sums, columns=daily.columns) + counts[~dated].sum() * [0, 1, 0, 1]
    return periods.assign(start=starts, end=ends)


def _verdict(
    periods: pd.DataFrame, share: float, months: int, is_dated: bool, labelled: bool
) -> tuple[str, str]:
    allowance = round(1 - share, 9)
    excess = periods["over"] - allowance * periods["most_blasts"].clip(1 / allowance)
    shortfall = periods["doubtful"] - allowance * periods["blasts"]
    is_common, is_rare = excess.max() > 1e-9, shortfall.max() <= 1e-9
    worst = periods.loc[(excess if is_common else shortfall).idxmax()]
    within = f" in {months} months" if is_dated else ""
    count = f"{100 * allowance:g}% of blasts may lie between the limit and its ceiling; "
    count += (
        f"{worst['over' if is_common else 'doubtful']:.0f} of {worst['blasts']:.0f} here{within} "
    )
    if is_common:
        return EXCEEDS, f"{count}are over the limit"
    count += (
        "are over the limit" if worst["over"] == worst["doubtful"] else "are over it or in doubt"
    )
    if not labelled:
        return CANNOT_TELL, f"{count}; name the stations to count them"
    if not is_rare:
        return CANNOT_TELL, f"{count}, which leaves too few to judge"
    if not is_dated and worst["doubtful"] > 1:
        return CANNOT_TELL, f"{count}; give clear dates, to count them over {months} months"
    return COMPLIES, count
