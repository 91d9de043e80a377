"""One value per slot: the strongest claim, or the published fact where that cannot be re-verified."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas

from whichtorch.join.claims import Claim, Rank, Slot
from whichtorch.join.fates import Fate, Fates
from whichtorch.join.shipped import TAG_FIELDS

_SLOT = list(Slot._fields)


@dataclass
class Ledger:
    """The draft's facts so far. Fields are settled in stages, because later ones depend on earlier ones."""

    fates: Fates
    allow_removals: bool
    facts: dict[Slot, Claim] = field(default_factory=dict)
    conflicts: list[Claim] = field(default_factory=list)
    carried: list[Claim] = field(default_factory=list)
    dropped: set[Slot] = field(default_factory=set)

    def settle(self, claims: Iterable[Claim], published: Iterable[Claim]) -> None:
        fresh = _table(claims)
        strongest = (
            fresh[fresh["rank"] > Rank.CROSS_CHECK]
            .sort_values(["rank", "url"], ascending=False)
            .drop_duplicates(_SLOT)
        )
        winners: dict[Slot, Claim] = {claim.slot: claim for claim in strongest["claim"]}
        heard = fresh[[*_SLOT, "url"]].drop_duplicates()
        earlier = _table(published).merge(heard, on=[*_SLOT, "url"], how="left", indicator="source")
        for fact, source in zip(earlier["claim"], earlier["source"], strict=True):
            if _succeeds(winners.get(fact.slot), fact, same_source_heard=source == "both"):
                continue
            fate = self.fates.of(fact)
            if fate is Fate.YANKED or (fate is Fate.GONE and self.allow_removals):
                self.dropped.add(fact.slot)
            else:
                winners[fact.slot] = fact
                self.carried.append(fact)
        self.facts |= winners

        rivals = fresh[fresh["rank"] > Rank.SUPERSEDED].merge(
            _table(winners.values()), on=_SLOT, suffixes=("", "_won")
        )
        losers = rivals[rivals["text"].notna() & (rivals["text"] != rivals["text_won"])]
        self.conflicts += losers["claim"].tolist()

    def drop(self, facts: Iterable[Claim]) -> None:
        """Record facts that go as the result of a change, such as the lists of a yanked build."""
        self.dropped |= {fact.slot for fact in facts}


def _succeeds(winner: Claim | None, fact: Claim, *, same_source_heard: bool) -> bool:
    """A weaker source cannot stand in for a stronger one that was silent, nor a shorter list for a longer."""
    if winner is None or (fact.slot.field in TAG_FIELDS and set(fact.value) - set(winner.value)):
        return False
    return winner.rank >= fact.rank or same_source_heard


def _table(claims: Iterable[Claim]) -> pandas.DataFrame:
    rows = [(*c.slot, c.url, int(c.rank), c.value if isinstance(c.value, str) else None, c) for c in claims]
    return pandas.DataFrame(rows, columns=[*_SLOT, "url", "rank", "text", "claim"], dtype=object)
