"""The Ground Snap tab of the sidebar.

The tools come first and have a fixed height, and the lists come last, so that no result ever moves a button.
"""

from . import active, lists, popovers, result, sections, tools

CLASSES = (*popovers.CLASSES, *active.CLASSES, *result.CLASSES, *tools.CLASSES, *sections.CLASSES, *lists.CLASSES)
