"""What has been picked in a page so far: its entries and their fields. No Qt."""

from dataclasses import replace
from typing import Any

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import Field, as_text
from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.pages.fields import fields_within
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.scraping.declared import JSON_LD, declared_entries
from pipeloom.nodes.machinery.scraping.lists import spans
from pipeloom.nodes.machinery.scraping.naming import first_within
from pipeloom.nodes.machinery.scraping.recipes import Recipe, field_for
from pipeloom.nodes.machinery.text.xml_parsing import Element

MOST_LIT = 500
"""Entries past this many are found all the same."""


class Picks:
    """All that it tells comes from running the recipe's selectors, as the node will."""

    def __init__(self, tree: MarkupTree, recipe: Recipe) -> None:
        self._tree = tree
        entries = [] if recipe.item == JSON_LD else selector_for(recipe.item).elements(tree)
        self.recipe = replace(recipe, count=len(entries) or recipe.count)
        self._spans = spans(entries)
        self._entry_of = {part: entry for entry, span in self._spans.items() for part in span}
        self._entries = entries[:MOST_LIT]
        self._shown = entries[:1]
        """The entry that the samples are from: the one last clicked."""
        self.is_edited = False

    @property
    def entries(self) -> list[list[Element]]:
        """Each with the siblings that it spans."""
        return [self._spans[entry] for entry in self._entries]

    @property
    def headline(self) -> str:
        """That of the first entry."""
        if not self._entries:
            return next((as_text(each["title"]) for each in declared_entries(self._tree) if "title" in each), "")
        return self.sample(0) if self.recipe.fields else text_line(self._entries[0])

    def visit(self, element: Element) -> bool:
        """Whether the element is in an entry. If so, the samples are that entry's from now on."""
        line = (element, *element.iterancestors())
        found = [self._entry_of[each] for each in line if each in self._entry_of][:1]
        self._shown = found or self._shown
        return bool(found)

    def add(self, element: Element) -> int:
        """Make a field of a part of the visited entry, unless it is one. Gives the field's place."""
        fields = self.recipe.fields
        for index, field in enumerate(fields):
            if first_within(self._tree, self._shown[0], field.selector) is element and field.name != "link":
                return index
        self._edit([*fields, field_for(self._tree, self.recipe, element)])
        return len(fields)

    def rename(self, index: int, name: str) -> None:
        fields = list(self.recipe.fields)
        fields[index] = replace(fields[index], name=Field(name.strip()))
        self._edit(fields)

    def remove(self, index: int) -> None:
        self._edit([field for place, field in enumerate(self.recipe.fields) if place != index])

    def elements(self, index: int) -> list[Element]:
        """Where a field is found."""
        found = (first_within(self._tree, entry, self.recipe.fields[index].selector) for entry in self._entries)
        return [each for each in found if isinstance(each, Element)]

    def sample(self, index: int) -> str:
        """A field's value in the visited entry, or else in the first that has it; markup as its text."""
        field = self.recipe.fields[index]
        field = replace(
            field, name=Field("value"), attribute="" if field.attribute.endswith("html") else field.attribute
        )
        items = (fields_within(self._tree, entry, [field]) for entry in (*self._shown, *self._entries))
        return next((as_text(item["value"]) for item in items if item), "")

    def settings(self) -> dict[str, Any]:
        names = [field.name for field in self.recipe.fields]
        if self.is_edited and not names:
            raise PipeloomError("Click at least one part of an entry.")
        if not all(names):
            raise PipeloomError("Give each field a name.")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise PipeloomError(f'Two fields are named "{twice}". Rename or remove one.')
        return self.recipe.settings()

    def _edit(self, fields: list[FieldSelector]) -> None:
        self.recipe, self.is_edited = replace(self.recipe, fields=fields), True
