"""The English models refuse other languages, in Latin script too."""

import pytest

import qg
from qg.language.detection import is_other_language
from qg.text import sentences
from tests.conftest import TEXT, paragraphs, write_lines
from tests.oracles.texts import SLOVAK

OTHER = [
    *SLOVAK,
    SLOVAK[0].upper(),
    "Kralovna tu bola korunovana v roku 1741.",
    "Karel IV. založil univerzitu v roce 1348.",
    "Kopernik urodził się w Toruniu w 1473 roku.",
    "Der Rhein entspringt in den Alpen.",
    "De Rijn stroomt door Nederland naar de zee.",
    "La Seine traverse Paris et se jette dans la Manche.",
    "El Ebro es el río más caudaloso de España.",
    "A Duna tíz országon folyik keresztül.",
    "Ankara 1923 yılında başkent oldu.",
]
ENGLISH = [
    TEXT,
    "Ľubomír Šťastný moved to Žilina.",
    "The flexor digitorum superficialis lies over the flexor pollicis longus.",
    "Reies López Tijerina, Dolores Huerta, Ľudovít Štúr, Lech Wałęsa, Václav Havel, Nguyễn Du, Jón Sigurðsson.",
    "Call os.path.realpath(cfg_dir) or see https://example.org/de/uebersicht/einleitung.",
    "Her motto was “je ne regrette rien”, and she lived by it to the end.",
    "1914–1918",
]


@pytest.mark.parametrize("text", OTHER + ENGLISH, ids=lambda text: text[:20])
def test_a_sentence_is_told_from_english(text):
    assert is_other_language(text) == (text in OTHER)


def test_real_paragraphs_are_told_apart():
    def share_refused(name):
        texts = [paragraph["context"] for paragraph in paragraphs(name)][:1000]
        first_sentences = [text[slice(*sentences(text)[0])] for text in texts]
        return [sum(map(is_other_language, some)) / len(some) for some in (texts, first_sentences)]

    assert max(share_refused("squad/dev-v1.1.json.gz")) <= 0.003
    assert min(share_refused("xquad/xquad.ro.json.gz")) >= 0.97  # a language that it was not trained on


def test_the_default_models_refuse_another_language_unless_it_is_called_english(cli, tmp_path):
    (tmp_path / "a.txt").write_text(SLOVAK[0])
    command = ["generate", tmp_path / "a.txt", "--model=qg-small", "--task=questions", "--beams=1"]
    assert "a.txt, line 1: qg-small reads English only" in cli(*command).mistake
    assert "reads English only, not sk" in cli(*command, "--language=sk").mistake
    assert cli(*command, "--language=en").ok()
    asked = write_lines(tmp_path / "a.jsonl", [{"context": SLOVAK[0], "question": "Kto?"}])
    assert "a.jsonl, line 1: deepset/roberta-base-squad2 reads English only" in cli("evaluate", asked).mistake
    with pytest.raises(qg.UserError, match="reads English only"):
        qg.Judge().answer([("Kto?", SLOVAK[0])])
