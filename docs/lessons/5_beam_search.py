"""Watch three beams, then change the length penalty and the trigram ban."""

import qg
from qg.search.options import SearchOptions

PROMPT = (
    "Generate a question about this paragraph: The Danube rises in the Black Forest and flows through ten "
    "countries to the Black Sea."
)
generator = qg.Generator("google/flan-t5-small", precision="fp32")
tokenizer = generator.writer.tokenizer


def watch(step):
    if step.history.shape[2] <= 6:
        for tokens, score in zip(step.history[0].tolist(), step.beam_scores[0], strict=True):
            print(f"  {score:6.2f}  {tokenizer.decode(tokens)}")
        print()


print("The live beams before each of the first steps, with their log-probabilities:")
generator.writer.search([tokenizer.frame(tokenizer.encode(PROMPT))], SearchOptions(beams=3), watch)

found = {}
for beams, penalty in ((1, 0.0), (20, 0.0), (20, 0.3), (20, 1.0), (20, 2.0)):
    best = found[beams, penalty] = generator.complete([PROMPT], beams=beams, length_penalty=penalty)[0][0]
    print(f"{beams:2} beams, penalty {penalty}: {best.score:6.2f}  {best.text}")
assert found[20, 0.0].score >= found[1, 0.0].score - 1e-4  # more beams find a text that is at least as likely
lengths = [len(found[20, penalty].tokens) for penalty in (0.0, 0.3, 1.0, 2.0)]
assert lengths == sorted(lengths) and lengths[0] < lengths[-1]

print("\nForced to go on for 40 tokens:")
for size in (0, 3):
    best = generator.complete([PROMPT], beams=4, min_length=40, max_length=40, no_repeat_ngram=size)[0][0]
    print(f"no_repeat_ngram={size}: {best.text}")
    trigrams = [best.tokens[at : at + 3] for at in range(len(best.tokens) - 2)]
    assert (len(set(trigrams)) < len(trigrams)) == (size == 0)  # it repeats itself unless that is banned
