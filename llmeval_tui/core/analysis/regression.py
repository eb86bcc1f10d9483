"""The release rule of a comparison: the candidate may not be worse than the baseline."""

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.decision import Decision
from llmeval_tui.core.analysis.evidence import Evidence
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import unknown_trials
from llmeval_tui.core.model.text import counted


def decide(pairing: Pairing, evidence: Evidence, max_regressions: int | None) -> Decision:
    a, b = pairing.names
    if failure := _failure(pairing, evidence, max_regressions):
        return Decision("fails", f"{b} {failure}.")
    if doubt := _doubt(pairing, evidence, max_regressions):
        return Decision("undecided", f"{b} cannot be judged against {a}: {doubt}.")
    better = evidence.estimate.verdict == "better"
    finding = f"is better than {a}" if better else f"is not shown to be worse than {a}"
    if regressed := pairing.regressed:
        finding += f", though {counted(len(regressed), 'case')} regressed"
    aside = f" The {evidence.unknown} could not change that." if evidence.unknown else ""
    return Decision("holds", f"{b} {finding}.{aside}")


def _failure(pairing: Pairing, evidence: Evidence, max_regressions: int | None) -> str | None:
    """What fails the candidate even if every unknown trial went its way."""
    a, _ = pairing.names
    if critical := pairing.critical_regressions:
        return f"regressed on {counted(len(critical), 'critical case')} ({figures.names(critical)})"
    if new := pairing.new_critical_failures:
        return f"failed {counted(len(new), 'new or changed critical case')} ({figures.names(new)})"
    if evidence.estimate.verdict == "worse" and evidence.settled:
        return f"is worse than {a}"
    regressed = pairing.regressed
    if max_regressions is not None and len(regressed) > max_regressions:
        return (
            f"regressed on {counted(len(regressed), 'case')} ({figures.names(regressed)}), "
            f"and the limit is {max_regressions:,}"
        )
    return None


def _doubt(pairing: Pairing, evidence: Evidence, max_regressions: int | None) -> str | None:
    """What keeps a candidate that has not failed from passing."""
    if evidence.estimate.difference is None:
        cause = f", with {evidence.unknown}" if evidence.unknown else ""
        return f"there are no scored cases to compare{cause}"
    if not evidence.settled:
        return f"{evidence.unknown} could change the verdict"
    at_risk = [case_id for case_id, (a, b) in pairing.shared.items() if b.worst < a.best]
    critical = [case_id for case_id in at_risk if case_id in pairing.critical]
    critical += [case_id for case_id, tally in pairing.new_critical.items() if tally.unknown]
    if critical:
        cases = counted(len(critical), "critical case")
        return f"results are missing for {cases} ({figures.names(critical)})"
    if max_regressions is None:
        return None
    if not pairing.shared:
        return "they share no case, so regressions cannot be counted"
    if len(at_risk) > max_regressions:
        unknown = unknown_trials([tally for case in at_risk for tally in pairing.shared[case]])
        return f"{unknown} could take the regressions past the limit of {max_regressions:,}"
    return None
