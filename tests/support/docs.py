import re

from support.workflows import ROOT


def code_blocks(page, language):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)
