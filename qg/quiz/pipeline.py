"""From text to different, checked question-answer pairs.

Asking a model for five questions mostly gets one question in five wordings. So the answers come first, and each round
tries new ones where pairs are still lacking. The work grows with the number of questions wanted, not with the text.
"""

from collections.abc import Callable, Sequence

from qg.hardware.progress import report
from qg.quiz import select
from qg.quiz.candidate import Candidate
from qg.quiz.check import check, criticise
from qg.quiz.choose import Chooser
from qg.quiz.options import add_options
from qg.quiz.rank import Ranker
from qg.quiz.request import Request
from qg.quiz.write import write
from qg.records import Passage
from qg.roles.cast import Roles

CANDIDATES_AT_ONCE = 64  # on a CPU
LEAST_PIECES, PIECES_PER_QUESTION = 100, 10  # paragraphs that the picker reads: of a book it reads a sample

Explain = Callable[[Passage, list[Candidate]], None]


def make_quiz(
    passages: Sequence[Passage], request: Request, roles: Roles, explain: Explain | None = None
) -> list[Passage]:
    """The passages with their pairs. `explain` is given each passage with every candidate that was tried in it."""
    documents = [passages] if request.total else [[passage] for passage in passages]
    count = request.total or request.questions
    writer, judge = roles.writer, roles.judge
    picks = roles.picker.pick(documents, max(LEAST_PIECES, PIECES_PER_QUESTION * count)) if roles.picker else None
    chooser = Chooser(documents, count, writer, request.decoding) if picks is None else Ranker(documents, picks, count)
    tried: list[Candidate] = []
    sifted: list[Candidate] = []
    best: list[Candidate] = []

    # 1. Choose what to ask about.
    while (chosen := chooser.next_round(tried, best)) is not None:
        size = CANDIDATES_AT_ONCE if writer.device.type == "cpu" else len(chosen) + 1
        for at in range(0, len(chosen), size):
            # 2. Write a question for each answer.
            written = write(chosen[at : at + size], writer, request.decoding)
            # 3. Check its wording, and that the judge finds that answer.
            checked = check(written, judge, request.min_confidence)
            tried += criticise(checked, roles.critic) if roles.critic else checked
        # 4. Select the best so far. The next round looks for what they lack.
        sifted = select.sift(tried, count)
        best = [candidate for candidate in sifted if not candidate.dropped]
        report("pairs", len(best), count * len(documents), "pair")

    if explain:
        for passage, candidates in select.by_passage(documents, sifted):
            explain(passage, candidates)
    # 5. Add wrong options. They take the models' time, so only the selected questions get them.
    results = select.as_passages(documents, best, judge.name)
    return add_options(results, request.choices, roles) if request.choices else results
