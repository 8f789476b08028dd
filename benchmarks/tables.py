"""Writes the results into the docs' tables: python benchmarks/tables.py"""

import re

from publishing import experiments, machine, perception, students, suites
from publishing.markdown import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLES = vars(machine) | vars(perception) | vars(experiments) | vars(suites) | vars(students)


def filled(text):
    block = r"(?s)(<!-- (\w+_table) -->\n).*?(<!-- end -->)"
    return re.sub(block, lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n\n{found[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
