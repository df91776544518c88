"""Looks for a page's lists in the preview's process, since a large page takes longer than the window may stall."""

from itertools import islice

from pipeloom.nodes.machinery.pages.trees import parse_html
from pipeloom.nodes.machinery.scraping.recipes import Recipe, alternatives, recipe_for
from pipeloom.studio.picking.picks import Picks
from pipeloom.studio.preview.child.job import ChildJob


def lists_in(job: ChildJob, address: str, html: str) -> list[tuple[Recipe, str]]:
    """The likeliest first, each with its first headline."""
    tree = parse_html(html, address)
    return [(recipe, " ".join(Picks(tree, recipe).headline[:100].split())) for recipe in alternatives(tree)]


def list_around(job: ChildJob, address: str, html: str, place: int) -> Recipe:
    """The list of the element at this place in the page's order."""
    tree = parse_html(html, address)
    return recipe_for(tree, next(islice(tree.root.iter(), place, None)))
