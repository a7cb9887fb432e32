"""The families, by the `model_type` of their config.json."""

from qg.models import bart, bert, t5

FAMILIES = {
    "t5": t5.FAMILY,
    "mt5": t5.MULTILINGUAL,
    "bart": bart.FAMILY,
    "bert": bert.FAMILY,
    "distilbert": bert.DISTILLED,
    "roberta": bert.ROBERTA,
    "xlm-roberta": bert.XLM_ROBERTA,
}
