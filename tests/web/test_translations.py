"""Finds interface texts with no Chinese entry. Each failure lists the keys to add."""

import ast
import json
import re
from html import unescape
from pathlib import Path

import httpx
import pytest

import annotator
from annotator.web import translations
from annotator.web.language import reworded
from annotator.web.translations import MARKUP_TEXT, PLACEHOLDER, catalogue, translate
from annotator.work.presenting import REASONS

ROOT = Path(annotator.__file__).parent
# These speak only in a terminal.
TERMINAL = ("cli/", "web/server.py")
SOURCES = [
    name
    for path in sorted(ROOT.rglob("*"))
    if path.suffix in (".py", ".js", ".html")
    and not (name := path.relative_to(ROOT).as_posix()).startswith(TERMINAL)
]
SPEAKING = re.compile(r"t|message|notice|UserError|Conflict|Forbidden|FormatError")
SCRIPT_KEY = re.compile(r'\bt\(\s*("(?:[^"\\]|\\.)*")')
NAMES = re.compile(r"Spanloop|F1|Enter|Shift|Ctrl|Alt|Esc|Delete|Tab|Home|End|bilstm|\S+/\S*|\{\}")


def shape(key):
    return PLACEHOLDER.sub("{}", key)


def missing(texts):
    known = {shape(key) for key in catalogue("zh")}

    def is_known(text):
        if shape(text) in known or not re.search("[A-Za-z]{2}", NAMES.sub("", shape(text))):
            return True
        parts = re.split(r"\n|(?<=[.?…]) +", text)
        return len(parts) > 1 and all(map(is_known, parts))

    return [text for text in dict.fromkeys(texts) if not is_known(text)]


def literals(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        yield "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
    elif isinstance(node, ast.IfExp):
        yield from (*literals(node.body), *literals(node.orelse))
    elif isinstance(node, ast.BoolOp):
        yield from literals(node.values[-1])


def in_python(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and node.args:
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            if SPEAKING.fullmatch(name):
                yield from literals(node.args[0])


def in_script(source):
    return [json.loads(key) for key in SCRIPT_KEY.findall(source)]


def in_markup(source):
    return [unescape((text or title).strip()) for text, title in MARKUP_TEXT.findall(source)]


@pytest.mark.parametrize("name", SOURCES)
def test_each_message_has_a_chinese_entry(name):
    find = {".py": in_python, ".js": in_script, ".html": in_markup}[Path(name).suffix]
    lacking = missing(find((ROOT / name).read_text("utf-8")))
    assert not lacking, "\n".join(["", *map(json.dumps, lacking)])


def test_each_text_of_the_layout_has_a_chinese_entry(desk, project):
    desk.project = project
    texts = list(REASONS.values())
    config = httpx.get(f"{desk.url}/config", trust_env=False).json()
    reworded(config, lambda text: texts.append(text) or text, str)
    lacking = missing(texts)
    assert not lacking, "\n".join(["", *map(json.dumps, lacking)])


def test_entries_keep_their_placeholders_and_agree():
    seen = {}
    for file in (Path(translations.__file__).parent / "zh").glob("*.json"):
        for key, text in json.loads(file.read_bytes()).items():
            assert set(PLACEHOLDER.findall(text)) == set(PLACEHOLDER.findall(key)), key
            assert seen.setdefault(key, text) == text, f"{file.name} differs on {key!r}"


def test_messages_are_translated_but_not_what_they_quote():
    english = "Opening Data… Choose a file or paste some text. Something else.\nWorking…"
    assert (
        translate(english, "zh") == "正在打开 Data…请选择文件或粘贴文本。Something else.\n正在处理…"
    )
    assert translate(english, "en") == english
    assert translate("It must be equal to 5", "zh") == "It must be equal to 5"
