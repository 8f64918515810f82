"""Adds #line directives to CUDA source that a program holds as a string, so that its lines lead to the project's files.

Programs put such source together from literals, templates and files, and libraries wrap it in more. So each of its
lines is looked for in the project's string literals and sources.
"""

import codecs
import difflib
import functools
import os
import re
import sys
import warnings
from typing import Dict, List, NamedTuple, Optional, Tuple

from . import build

COMMENT_OR_STRING = re.compile(
    r"""\#[^\n]* | (?:\b(?P<prefix>[rRbBuUfF]{1,2}))? (?P<quote>'{3}|"{3}|'|") (?P<body>(?:[^\\]|\\.)*?) (?P=quote)""",
    re.VERBOSE | re.DOTALL,
)
LOOKS_LIKE_CODE = re.compile(r"[;(=]")
# The name that the lines get which are in none of the project's files.
ELSEWHERE = "generated source"

Place = Tuple[str, int]


class Passage(NamedTuple):
    """A string literal or a whole source file."""

    path: str
    lines: List[str]
    numbers: List[int]


def comparable(line: str) -> str:
    """Leaves out what dedent, a format's doubled characters or CuPy's templates may change."""
    return re.sub(r"([{}%])\1+", r"\1", line.strip().rstrip("; "))


def unescaped(text: str) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return codecs.decode(text.encode("latin-1", "backslashreplace"), "unicode_escape")
        except UnicodeError:
            return text


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def literal_passage(path: str, first_number: int, body: str, is_raw: bool) -> Passage:
    lines = [""]
    numbers = [first_number]
    for number, written in enumerate(body.split("\n"), first_number):
        if not lines[-1]:
            numbers[-1] = number
        # A line of the file may hold several lines of the string, or end in a backslash and so hold part of one.
        parts = (written + "\n" if is_raw else unescaped(written + "\n")).split("\n")
        lines[-1] += parts[0]
        for part in parts[1:]:
            lines.append(part)
            numbers.append(number)
    return Passage(path, [comparable(line) for line in lines[:-1]], numbers[:-1])


@functools.lru_cache(maxsize=None)
def passages_in(path: str) -> List[Passage]:
    text = read_text(path)
    if not path.endswith(".py"):
        lines = [comparable(line) for line in text.split("\n")]
        return [Passage(path, lines, list(range(1, len(lines) + 1)))]
    passages = []
    number = 1
    counted_to = 0
    for found in COMMENT_OR_STRING.finditer(text):
        number += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        body = found.group("body")
        if body and LOOKS_LIKE_CODE.search(body):
            passages.append(literal_passage(path, number, body, "r" in (found.group("prefix") or "").lower()))
    return passages


@functools.lru_cache(maxsize=None)
def sent_files() -> Dict[str, int]:
    """The size of each script and source, by its path."""
    sizes = {}
    for name in read_text(os.path.join(build.PROJECT_FOLDER, "sent")).splitlines():
        path = os.path.join(build.COPY_FOLDER, name)
        if name.endswith((".py", ".cu", ".cuh", ".cpp", ".cc")) and os.path.isfile(path):
            sizes[path] = os.path.getsize(path)
    return sizes


def possible_origins(source: str) -> List[str]:
    """The scripts that are running, from the innermost, then the imported ones and the sources that could fit."""
    paths = []
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        paths.append(os.path.abspath(frame.f_code.co_filename))
    # Asking a module for an attribute could make it import more.
    module_names = {name.rsplit(".", 1)[-1] for name in list(sys.modules)} | {"__init__"}
    for path, size in sent_files().items():
        if path.endswith(".py"):
            is_possible = os.path.basename(path)[: -len(".py")] in module_names
        else:
            is_possible = size <= 2 * len(source)
        if is_possible:
            paths.append(path)
    return [path for path in dict.fromkeys(paths) if path in sent_files()]


def match(passage: Passage, lines: List[str]) -> Tuple[int, Dict[int, Place]]:
    """Returns how well the passage fits, which is above 0 if it is in the lines, and the place of each line that is."""
    places = {}
    fit = -sum(map(len, passage.lines))
    steps = difflib.SequenceMatcher(None, passage.lines, lines, autojunk=False).get_opcodes()
    for step, (kind, start, end, source_start, source_end) in enumerate(steps):
        if kind == "equal":
            fit += 3 * sum(map(len, passage.lines[start:end]))
        # Lines in which a template's blanks were filled in lie between lines that are equal.
        is_filled_in = kind == "replace" and end - start == source_end - source_start and len(steps) > 1
        if kind == "equal" or is_filled_in:
            for offset in range(end - start):
                places[source_start + offset] = (passage.path, passage.numbers[start + offset])
        elif step > 0:
            fit -= 1
    return fit, places


def locate(source: str) -> Dict[int, Place]:
    """The place of each line that was found, by its index."""
    lines = [comparable(line) for line in source.split("\n")]
    telling_lines = {line for line in lines if LOOKS_LIKE_CODE.search(line)}
    passages = [passage for path in possible_origins(source) for passage in passages_in(path)]
    passages = [passage for passage in passages if not telling_lines.isdisjoint(passage.lines)]
    # Versions of one kernel share most of their lines, so the one that fits best goes first.
    passages.sort(key=lambda passage: -match(passage, lines)[0])
    found: Dict[int, Place] = {}
    for passage in passages:
        fit, places = match(passage, lines)
        if fit <= 0:
            continue
        for index, place in places.items():
            found.setdefault(index, place)
            lines[index] = "\0"
    return found


def with_line_directives(source: str) -> Optional[str]:
    """Returns None where no part of the source is the project's."""
    if re.search(r"(?m)^\s*#\s*line\b", source):
        return source
    # A compiler takes a byte order mark only at the very start.
    source = source.lstrip("\ufeff")
    places = locate(source)
    if not places:
        return None
    # A directive inside a comment, a raw string or a continued line would be none.
    unbreakable = [found.span() for found in re.finditer(r'(?s)/\*.*?\*/|R"(\w*)\(.*?\)\1"|\\\r?\n.', source)]
    marked = []
    offset = 0
    expected: Optional[Place] = None
    for index, line in enumerate(source.split("\n")):
        path, number = places.get(index, (ELSEWHERE, index + 1))
        if (path, number) != expected and not any(start < offset < end for start, end in unbreakable):
            marked.append('#line {} "{}"'.format(number, re.sub(r'(["\\])', r"\\\1", path)))
            expected = (path, number)
        marked.append(line)
        offset += len(line) + 1
        if expected:
            expected = (expected[0], expected[1] + 1)
    return "\n".join(marked)
