"""What a page's own marks say of an element: its tag, its classes, and ARIA's, EPUB's and publishers' types."""

import functools
import re

from qg.reading.blocks import Role
from qg.reading.html_tree import Element

_UNSHOWN_TAGS = frozenset(
    "script style title template noscript svg textarea select button iframe object video audio canvas rt rp".split()
)
_STRUCK_TAGS = frozenset({"del", "s", "strike"})  # shown, but taken back
_UNSHOWN_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all|mso-list\s*:\s*ignore", re.I
)
# Marks in a line that are no part of it.
_INLINE_CLUTTER = frozenset(
    "mw-editsection headerlink hash-link anchorjs-link noprint mw-cite-backlink noteref footnote-ref "
    "footnote-reference footnote-number footnote-indicator citation-reference fnanchor backlink pagebreak pagenum "
    "linenum mathjax-preview footnote sidenote marginnote".split()
)
FOR_SCREEN_READERS = frozenset("sr-only visually-hidden visuallyhidden screen-reader-text".split())
TERM_MARKS = frozenset("term glossary-term glossterm firstterm keyterm key-term std-term".split())
BOXES = frozenset("note tip caution warning important admonition textbox callout".split())
BOX_TITLES = frozenset("title admonition-title topic-title sidebar-title textbox-title callout-title rubric".split())

_ROLE_OF_TAG = {
    "pre": Role.CODE,
    "figcaption": Role.CAPTION,
    "caption": Role.CAPTION,
    "nav": Role.NAVIGATION,
    "footer": Role.NAVIGATION,
    "dialog": Role.NAVIGATION,
}
_MARKS = {
    Role.CODE: "highlight highlighttable sourcecode programlisting codehilite mermaid",
    Role.CAPTION: "caption figcaption thumbcaption gallerytext wp-caption-text credit",
    Role.GLOSSARY: "glossary glossdef key-terms",
    Role.SUMMARY: "summary abstract key-takeaways keypoints section-summary chapter-summary",
    Role.OBJECTIVE: "objective objectives learning-objective learning-objectives learning-outcomes chapter-objectives",
    Role.EXERCISE: "exercise exercises problem problems solution practice practices assessment assessments quiz qna "
    "review-questions multiple-choice free-response check-your-understanding art-connection",
    Role.REFERENCE: "references reflist refbegin bibliography biblioentry csl-entry citation footnote footnotes "
    "footnote-refs endnote endnotes rearnotes attribution",
    Role.NAVIGATION: "navigation nav navbar navbox navheader navfooter breadcrumb breadcrumbs pagination toc "
    "toctree-wrapper table-of-contents landmarks page-list banner contentinfo search footer site-footer site-header "
    "sphinxsidebar hatnote catlinks printfooter ambox seealso skip-link cookie-banner cookie-notice pg-boilerplate "
    "copyright-page colophon imprint link-to-learning click-and-explore interactive "
    "interactive-embedded-reading",
}
_ROLE_OF_MARK = {mark: role for role, names in _MARKS.items() for mark in names.split()}
# An id is mostly made from a heading's words, so only these few say what the element is.
_ROLE_OF_ID = dict.fromkeys("toc footer sitesub contentsub".split(), Role.NAVIGATION)
_WHOLE_PAGE = frozenset("html body main".split())  # their classes describe the site


def marks_of(element: Element) -> frozenset[str]:
    if not element.attributes:
        return frozenset()
    return _marks(" ".join(element.get(name) for name in ("class", "role", "epub:type", "data-type")))


@functools.lru_cache(maxsize=1024)
def _marks(names: str) -> frozenset[str]:
    # "textbox--exercises" is a kind of text box, and "doc-toc" is ARIA's name for "toc".
    kinds = (name.rpartition("--")[2].removeprefix("doc-") for name in names.lower().split())
    return frozenset(re.sub("_+", "-", kind) for kind in kinds)


def is_unshown(element: Element) -> bool:
    """Whether a reader does not see the element, or does not read it as part of the text."""
    if element.tag in _UNSHOWN_TAGS or element.tag in _STRUCK_TAGS:
        return True
    if element.tag in _WHOLE_PAGE:  # hidden only until a script has run
        return False
    if element.get("hidden", "until-found") != "until-found" or _UNSHOWN_STYLE.search(element.get("style")):
        return True
    if element.is_block:
        return False
    # A processing instruction that a converter wrote as an element: <cnx-pi>.
    return element.tag.endswith("-pi") or element.get("aria-hidden") == "true" or _has(element, _INLINE_CLUTTER)


def marked_role(element: Element) -> Role | None:
    if element.tag in _WHOLE_PAGE:
        return None
    if element.tag in _ROLE_OF_TAG:
        return _ROLE_OF_TAG[element.tag]
    if {"index", "titlepage"}.intersection(element.get("epub:type").split()) or element.get("role") == "doc-index":
        return Role.NAVIGATION
    roles = {_ROLE_OF_MARK[mark] for mark in marks_of(element) if mark in _ROLE_OF_MARK}
    if Role.CODE in roles and not any(element.find_all("pre")):  # "highlight" may be a box in a bright colour
        roles.remove(Role.CODE)
    return next((role for role in reversed(Role) if role in roles), _ROLE_OF_ID.get(element.get("id").lower()))


def main_part(page: Element) -> Element | None:
    """The element that the page calls its main content, if there is just one."""
    elements = (node for node in page.nodes() if isinstance(node, Element))
    mains = [element for element in elements if element.tag == "main" or element.get("role") == "main"]
    # One within another is the same claim made twice.
    if mains and set(mains) <= set(mains[0].nodes()) and mains[0].text().strip():
        return mains[0]
    return None


def _has(element: Element, marks: frozenset[str]) -> bool:
    return not marks.isdisjoint(marks_of(element))
