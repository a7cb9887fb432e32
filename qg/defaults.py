"""Default models and stated limits. The limits are set above what users bring, so that a mistake is refused quickly."""

from pathlib import Path

GENERATOR = "qg-base"
OWN_MODELS = ("qg-base", "qg-small", "qg-quiz")
CRITIC = "qg-critic"
ADAPTERS = (*OWN_MODELS, CRITIC)  # each is in the folder of its name under ASSETS
JUDGE = "deepset/roberta-base-squad2"
ENGLISH_MODELS = (*ADAPTERS, JUDGE)  # they refuse text in another language
SORTER = "google/flan-t5-base@7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"  # of wrong options; also the base of qg-base
ASSETS = Path(__file__).parent / "assets"
SAMPLE = ASSETS / "sample.jsonl"  # for train.py
SHORT_SAMPLE = ASSETS / "short-sample.jsonl"  # other passages, for generate.py and evaluate.py
PRECISIONS = ("auto", "fp32", "bf16", "int8")
MIN_CONFIDENCE = 0.5  # that the judge must have in a pair

MAX_BEAMS = 256
MAX_CHOICES = 6
MAX_OUTPUT_TOKENS = 1024
MAX_RECORD_CHARACTERS = 20_000_000  # one paragraph, row or line
MAX_JSON_DEPTH = 64
MAX_JSON_CHARACTERS = 200_000_000  # a JSON file is read whole; JSON Lines has no limit
