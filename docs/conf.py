"""Sphinx builds the site from the repository's own Markdown. The README is its first page, and orders the others."""

import re
import shutil
from pathlib import Path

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
    if name == root_doc:
        source[0] += navigation(source[0])


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", adapt)
    app.connect("build-finished", add_index)
