"""A count, from the boxes."""

from heeflow import Ballot, Evidence, Operator, Question, Targets

from .wording import number_in


class Tally(Operator):
    """Answers a count with the number of instances that were collected, or with the option nearest to it."""

    def run(self, question: Question, named: Targets, evidence: Evidence, ballot: Ballot | None) -> Ballot:
        if ballot or not any(target.every for target in named.targets):
            return ballot or Ballot()
        count = len(evidence.regions)
        # Instances are missed more often than invented, so a tie goes to the larger number.
        misses = [abs(n - count - 0.1) if (n := number_in(one)) is not None else 1e9 for one in question.options]
        return Ballot(tuple(-miss for miss in misses), str(count))
