"""Nextra names the folders of a file tree on buttons."""

from turbohtml import Element


def mend(root: Element) -> None:
    for folder in root.select(".nextra-filetree button"):
        folder.tag = "span"
