"""The titles that books give to their exercises, references and the like, in the main European languages."""

import re
from enum import Enum, auto
from typing import NamedTuple

from qg.reading.blocks import Role


class Reach(Enum):
    SECTION = auto()  # all that stands under the title
    BOX = auto()  # what follows it, for as long as that looks the part: the text then goes on with no heading
    DOUBTFUL = auto()  # it may be a topic, as "Exercise" is in physiology: what follows decides


class Title(NamedTuple):
    role: Role
    reach: Reach

    @property
    def is_certain(self) -> bool:
        return self.reach != Reach.DOUBTFUL


_NAMES = {
    Title(Role.EXERCISE, Reach.SECTION): """
        exercises, homework, quiz, self test, self assessment, multiple choice, true false, true or false,
        fill in the blank, fill in the blanks, short answer, free response, answer key, problem set, practice test,
        questions and problems, questions and exercises, questions for review, questions for discussion,
        solutions to exercises, answers to exercises, art connections, test yourself, test your knowledge,
        übungen, übungsaufgaben, kontrollfragen, wiederholungsfragen, exercices, questions de révision, ejercicios,
        preguntas de repaso, autoevaluación, esercizi, domande di ripasso, exercícios, questões de revisão,
        oefeningen, ćwiczenia, pytania kontrolne, cvičenia, cvičení, otázky a úlohy, otázky a úkoly, kontrolné otázky,
        kontrolní otázky, упражнения, контрольные вопросы, вопросы и задания""",
    Title(Role.EXERCISE, Reach.BOX): """
        check your understanding, check your learning, concept check, knowledge check, self check, try it, your turn,
        think about it, art connection, visual connection, show answer, show solution""",
    Title(Role.EXERCISE, Reach.DOUBTFUL): """
        exercise, problem, problems, question, questions, practice, review, activities, activity, tasks, assignment,
        assignments, matching, critical thinking, discussion, übung, aufgabe, aufgaben, fragen, exercice, problèmes,
        ejercicio, problemas, preguntas, actividades, esercizio, problemi, domande, exercício, questões, perguntas,
        opgaven, vragen, zadania, pytania, úloha, úlohy, otázky, úkoly, задача, задачи, задания, вопросы""",
    Title(Role.OBJECTIVE, Reach.BOX): """
        learning objective, learning objectives, learning outcomes, learning goals, learning targets,
        chapter objectives, lesson objectives, course objectives, section objectives, what you will learn,
        what you ll learn, lernziele, objectifs d apprentissage, objectifs pédagogiques, objetivos de aprendizaje,
        obiettivi di apprendimento, objetivos de aprendizagem, leerdoelen, cele kształcenia, vzdelávacie ciele,
        ciele kapitoly, výukové cíle, cíle kapitoly, цели обучения, цели урока""",
    Title(Role.OBJECTIVE, Reach.DOUBTFUL): """
        objectives, goals, aims, outcomes, ziele, objectifs, objetivos, obiettivi, cele, ciele, cíle, цели""",
    Title(Role.REFERENCE, Reach.SECTION): """
        bibliography, works cited, literature cited, footnotes, endnotes, further reading, further research,
        suggested reading, suggested readings, recommended reading, external links, notes and references,
        references and notes, image credits, media attributions, licenses and attributions, literaturverzeichnis,
        quellenverzeichnis, einzelnachweise, weblinks, bibliographie, notes et références, liens externes,
        bibliografía, enlaces externos, bibliografia, collegamenti esterni, ligações externas, bibliografie,
        przypisy, použitá literatúra, zoznam literatúry, použitá literatura, externé odkazy, externí odkazy,
        список литературы, библиография""",
    Title(Role.REFERENCE, Reach.DOUBTFUL): """
        references, reference, citations, sources, notes, literatur, quellen, références, referencias, fuentes,
        riferimenti, referências, referenties, bronnen, literatura, literatúra, zdroje, referencie, литература,
        источники, примечания""",
    Title(Role.NAVIGATION, Reach.BOX): """
        table of contents, chapter outline, list of figures, list of tables, on this page, see also, link to learning,
        inhaltsverzeichnis, siehe auch, table des matières, sommaire, voir aussi, tabla de contenidos, véase también,
        voci correlate, sumário, ver também, inhoudsopgave, spis treści, pozri aj, оглавление, см также""",
    Title(Role.NAVIGATION, Reach.DOUBTFUL): """
        contents, index, inhalt, índice, contenido, indice, sommario, inhoud, obsah, содержание""",
    Title(Role.SUMMARY, Reach.SECTION): """
        summary, abstract, chapter review, key points, key concepts, key takeaways, key concepts and summary, recap,
        zusammenfassung, résumé, resumen, riassunto, resumo, samenvatting, podsumowanie, zhrnutie, shrnutí, резюме,
        выводы""",
    Title(Role.GLOSSARY, Reach.SECTION): """
        glossary, key terms, vocabulary, definitions, glossar, glossaire, lexique, glosario, glossario, glossário,
        woordenlijst, słowniczek, slovník pojmov, slovníček pojmů, глоссарий, словарь терминов""",
}
_TITLES = {name.strip(): title for title, names in _NAMES.items() for name in names.split(",")}
_KIND_OF_TASK = re.compile(
    r"(?:\w+ ){0,3}(?:review|study|discussion|practice|conceptual|thinking|comprehension|essay|choice|answer|check|"
    r"test|quiz|exam|link|connection|reflection|additional|challenge|response) (?:questions|exercises)|"
    r"(?:review|practice|homework|challenge|additional) problems|(?:critical thinking|review|discussion) question"
)
_PART_OF_BOOK = re.compile(r"^(?:end of )?(?:chapter|section|unit|lesson|module|appendix \w) ")


def titled(text: str) -> Title | None:
    """What a heading says of the text under it, if anything: "4.3 Review Questions", "Exercise 2: Levers"."""
    if len(text) > 100:
        return None
    name, _, subtitle = text.lower().strip().partition(":")
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"^(?:[ivx]+|[a-z])[.)] ", "", name)))
    title = _TITLES.get(words) or _TITLES.get(_PART_OF_BOOK.sub("", words))
    if _KIND_OF_TASK.fullmatch(words):
        return Title(Role.EXERCISE, Reach.SECTION)
    if title == (Role.EXERCISE, Reach.DOUBTFUL) and name.rstrip(". ")[-1:].isdigit():  # "Exercise 3" is no topic
        return Title(Role.EXERCISE, Reach.BOX)
    return title._replace(reach=Reach.DOUBTFUL) if title and subtitle.strip() else title
