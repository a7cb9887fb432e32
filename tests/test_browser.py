"""The three pages, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains

from qg.export.formats import write_file
from qg.export.quizzes import one_line
from tests.conftest import FLAN, SECOND_JUDGE, TEXT
from tests.oracles.texts import AWKWARD
from tests.test_exports import QUIZ


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run "
    flags += "disable-background-networking disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.all = lambda selector: driver.find_elements("css selector", selector)
        yield driver


def test_the_quiz_can_be_taken_and_prints_with_a_key(browser, tmp_path):
    write_file(QUIZ, "html", tmp_path / "quiz.html")
    browser.get((tmp_path / "quiz.html").as_uri())
    assert browser.all("legend")[2].text == one_line(f"={AWKWARD}?") and len(browser.all("script")) == 1
    assert "Warsaw" not in browser.all("body")[0].text
    browser.all("[name=q1]")[0].send_keys(" warsaw. ")
    browser.all("[name=q2][value='1867']")[0].click()
    browser.all("[name=q3]")[0].send_keys("no idea")
    browser.all("button")[0].click()
    assert browser.all("#score")[0].text == "2 of 3 right"
    assert "Marie Curie was born in Warsaw in 1867." in browser.all(".feedback")[0].text
    assert not browser.all("#key")[0].is_displayed()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    assert browser.all("#key")[0].is_displayed() and not browser.all(".feedback")[0].is_displayed()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


def test_the_report_shows_markup_as_text(browser, cli, tmp_path):
    write_file(QUIZ, "jsonl", tmp_path / "<b>.jsonl")
    cli("evaluate", tmp_path / "<b>.jsonl", "--judge", SECOND_JUDGE, "--report", tmp_path / "report.html").ok()
    browser.get((tmp_path / "report.html").as_uri())
    assert one_line(AWKWARD) in browser.all("body")[0].text and not browser.all("script")
    assert len(browser.all("svg")) == 2 and "Warsaw" in [mark.text for mark in browser.all("mark")]


@pytest.mark.parametrize("task", ["questions", "pairs"])
def test_the_trace_changes_nothing_and_shows_the_search(task, browser, cli, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT + " <script>alert(1)</script>")
    command = [
        "generate",
        tmp_path / "a.txt",
        "--model",
        FLAN,
        "--judge",
        SECOND_JUDGE,
        "--task",
        task,
        "--beams=4",
        "--no-repeat-ngram=1",
        "--questions=1",
        "--format=jsonl",
    ]
    (result,) = cli(*command, "--trace", tmp_path / "trace.html").lines
    assert [result] == cli(*command).lines
    browser.get((tmp_path / "trace.html").as_uri())
    assert (
        all(browser.all(f"#tree .{fate}") for fate in ("kept", "dropped", "finished"))
        and len(browser.all("script")) == 1
    )
    last = browser.all("#tree .winner rect")[-1]
    browser.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", last)
    ActionChains(browser).move_to_element(last).perform()
    assert browser.all("#path")[0].text.removesuffix("</s>") == result["questions"][0]["question"]
