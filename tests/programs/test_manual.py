"""Holds the manual's samples, transcripts, commands and links to the product."""

import json
import re
import runpy
import shlex
import textwrap
from dataclasses import replace

import pytest

from lanewise.cli import build_parser
from manual import PAGES, ROOT, prose, samples, shows, transcripts, without_figures

SAMPLES = [sample for page in PAGES for sample in samples(page)]


def programs():
    """A Python sample that imports nothing goes on from the one before it."""
    found = []
    for sample in SAMPLES:
        if sample.language != "python" or sample.remark:
            continue
        if re.match("import |from ", sample.text):
            found.append(sample)
        else:
            found[-1] = replace(found[-1], text=found[-1].text + sample.text, output=found[-1].output + sample.output)
    return found


def each(chosen):
    return pytest.mark.parametrize("sample", chosen, ids=lambda sample: sample.place)


def remarked(words):
    return [sample for sample in SAMPLES if sample.remark.startswith(words)]


def test_no_sample_goes_untested():
    tested = remarked(("from ", "run by ")) + [sample for sample in SAMPLES if not sample.remark]
    assert [sample.place for sample in SAMPLES if sample not in tested] == []
    assert {sample.language for sample in SAMPLES if not sample.remark} <= {"python", "console", "json", "yaml", "lua"}
    for sample in remarked("run by "):
        assert sample.place.partition(":")[0] in (ROOT / sample.remark.removeprefix("run by ")).read_text()
    for sample in SAMPLES:
        assert sample.language != "json" or json.loads(sample.text)


@each(programs())
def test_a_program_prints_what_the_manual_shows(python, sample, tmp_path):
    result = python("-m", "lanewise", "run", "sample.py", files={"sample.py": sample.text})
    said = result.stdout.replace(f"{tmp_path}/", "")
    assert (result.returncode, result.stderr) == (0, "")
    assert shows(sample.output, said), said


@each(remarked("from "))
def test_an_excerpt_stands_in_its_file(sample):
    text = (ROOT / sample.remark.removeprefix("from ")).read_text()
    assert any(textwrap.indent(sample.text, " " * depth) in text for depth in (0, 2, 4))


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("command", "written"),
    [
        pytest.param(command, text, id=f"{page}: {command}")
        for page in PAGES
        for command, text in transcripts(page)
        if not command.startswith("lanewise debug ")  # debug/test_transcripts.py has those
    ],
)
def test_a_command_prints_what_the_manual_shows(python, command, written, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    result = python("-m", *shlex.split(command))
    said = (result.stdout + result.stderr).replace(f"{tmp_path}/", "")
    if command.startswith(("lanewise trace", "lanewise solve")):
        written, said = without_figures(written), without_figures(said)
    assert shows(written, said), said


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_on_a_page_exist_and_take_its_options(page):
    text = (ROOT / page).read_text()
    for line in re.findall(r"^(?: {4}|  - run: )(?:mpirun -n \d+ )?lanewise (\w[^[\n]*)$", text, re.MULTILINE):
        build_parser().parse_args(shlex.split(line, comments=True))
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:`|^ {4})make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)


def links(page):
    return re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_on_a_page_lead_somewhere(page):
    for name, anchor in links(page):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert {page for page in PAGES if page.startswith("docs/")} <= {name for name, _ in links("README.md")}


def test_the_reference_is_what_the_parser_and_the_docstrings_say():
    for path, text in runpy.run_path(str(ROOT / "tools/write_reference.py"))["pages"]().items():
        assert path.read_text() == text, "`make reference` writes it again"


def test_one_page_has_every_environment_variable():
    sources = [ROOT / "src/support/settings.cpp", *(ROOT / "python").rglob("*.py")]
    read = {name for path in sources for name in re.findall(r'"(LANEWISE_\w+)"', path.read_text())}
    assert read == set(re.findall(r"`(LANEWISE_\w+)`", prose("docs/environment.md")))
