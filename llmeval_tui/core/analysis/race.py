"""A race: the order in which it takes the cases, and when it looks at the results."""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import accumulate, chain

from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.run import RunTable
from llmeval_tui.core.stats.race import Look, planned_looks


class Schedule:
    """It follows from the cases alone, so the engine and a later report work out the same one."""

    def __init__(self, table: RunTable, units: Mapping[str, Hashable]) -> None:
        """`units` has the cases that count as one with others."""
        members: defaultdict[Hashable, list[int]] = defaultdict(list)
        ids = list(column(table.cases, "id"))
        for index, case_id in enumerate(ids):
            members[case_id in units, units.get(case_id, case_id)].append(index)
        groups = list(members.values())
        random.Random(0).shuffle(groups)
        self.order = list(chain.from_iterable(groups))
        """Indexes of the cases, with those of a group side by side."""
        self.case_ids = [ids[index] for index in self.order]
        ends = [0, *accumulate(map(len, groups))]
        looks = planned_looks(len(groups), len(table.info.configurations))
        self.looks = [Look(ends[look.after], look.comparisons) for look in looks]
        """Each counts cases, and falls between two groups."""

    def look_after(self, cases: int | None) -> Look:
        """The last one, for None."""
        return next((look for look in self.looks if look.after == cases), self.looks[-1])
