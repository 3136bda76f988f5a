"""Sphinx builds the site from the repository's own Markdown. The README is its first page, and orders the others."""

import re
import shutil
from pathlib import Path

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Generic, Text
from sphinx.application import Sphinx

project = html_title = "lanewise"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/pictures/*", "benchmarks/*.md", "tests/conformance/*.md"]
myst_heading_anchors = 4
myst_number_code_blocks = ["python", "cpp"]  # Transcripts name their lines.
smartquotes = False

html_theme = "furo"
html_show_copyright = html_copy_source = html_use_index = False
html_static_path = ["site"]
html_css_files = ["lanewise.css"]


class Transcript(RegexLexer):
    """What is typed at a shell or at gdb stands out from what they answer."""

    tokens = {"root": [(r"(\$ |\(gdb\) )(.*\n)", bygroups(Generic.Prompt, Generic.Strong)), (r".*\n", Text)]}  # noqa: RUF012


def number_excerpts(page: str, root: Path) -> str:
    """An excerpt's lines have the numbers that they have in its file."""

    def numbered(found: re.Match[str]) -> str:
        path, language, excerpt = found.groups()
        before = re.split(r"\s+".join(map(re.escape, excerpt.split())), (root / path).read_text())[0]
        start = before.count("\n") + 1
        return f"```{{code-block}} {language}\n:lineno-start: {start}\n\n{excerpt}```"

    return re.sub(r"^<!-- from (\S+) -->\n```(python|cpp)\n(.*?)^```", numbered, page, flags=re.DOTALL | re.MULTILINE)


def offer_examples(page: str) -> str:
    """A reader of the site may have no checkout, so each transcript is followed by the examples that it runs."""

    def with_links(found: re.Match[str]) -> str:
        paths = dict.fromkeys(re.findall(r"^\$ .*?(examples/\S+\.\w+)", found[0], re.MULTILINE))
        links = ", ".join(f"{{download}}`{path} </{path}>`" for path in paths)
        return found[0] + (f"\nDownload {links}.\n" if paths else "")

    return re.sub(r"^```console\n.*?^```\n", with_links, page, flags=re.DOTALL | re.MULTILINE)


def navigation(readme: str) -> str:
    """A hidden table of contents for each heading under "Documentation", with the pages of its table."""
    trees = ""
    for section in readme.partition("\n## Documentation\n")[2].split("\n### ")[1:]:
        pages = "\n".join(re.findall(r"^\| \[.*?\]\((.*?)\.md\)", section, re.MULTILINE))
        trees += f"\n```{{toctree}}\n:hidden:\n:caption: {section.splitlines()[0]}\n\n{pages}\n```\n"
    return trees


def adapt(app: Sphinx, name: str, source: list[str]) -> None:
    """A site has no page for a folder, so a link to one becomes its text."""
    folder = (app.srcdir / name).parent
    link = re.compile(r"\[([^][]*)\]\(([\w./-]+)\)")
    source[0] = link.sub(lambda found: found[1] if (folder / found[2]).is_dir() else found[0], source[0])
    source[0] = offer_examples(number_excerpts(source[0], Path(app.srcdir)))
    if name == root_doc:
        source[0] += navigation(source[0])


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.add_lexer("console", Transcript)
    app.connect("source-read", adapt)
    app.connect("build-finished", add_index)
