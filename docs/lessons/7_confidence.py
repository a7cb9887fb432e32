"""Ask the judge good questions and bad ones."""

import qg

CONTEXT = (
    "Marie Curie was born in Warsaw in 1867. She moved to Paris in 1891, and with her husband Pierre she "
    "discovered polonium and radium."
)
QUESTIONS = {
    "good": "When did Marie Curie move to Paris?",
    "not a sentence": "Curie born where where?",
    "false premise": "When did Marie Curie move to London?",
    "not in the text": "Who was Marie Curie's teacher?",
    "good, edges unclear": "Who did Marie Curie work with?",
    "good, needs a sum": "How old was Marie Curie when she moved to Paris?",
}

answers = qg.Judge().answer([(question, CONTEXT) for question in QUESTIONS.values()])
print(f"{'':20} product   sum  no answer")
for (kind, question), answer in zip(QUESTIONS.items(), answers, strict=True):
    scores = f"{answer.confidence:7.2f} {answer.confidence_sum:5.2f} {answer.no_answer:10.2f}"
    print(f"{kind:20} {scores}  {question} -> {answer.text}")

by_kind = dict(zip(QUESTIONS, answers, strict=True))
assert by_kind["good"].text == "1891" and by_kind["good"].confidence > 0.9
assert by_kind["not a sentence"].confidence > 0.5  # sure, though the question is no sentence
assert by_kind["false premise"].no_answer > by_kind["false premise"].confidence
assert by_kind["good, edges unclear"].confidence < by_kind["good"].confidence
assert by_kind["good, needs a sum"].confidence < 0.5
