"""Giving a duplicated terrain pads of its own, before Apply Transform on either terrain can move those of the other.

A duplicate shares the original's nodes, and so its anchor. Only a handler sees it come, and that runs only in a file
that has pads.
"""

from typing import Any

import bpy
from bpy.types import Object

from .. import storage
from . import modifiers
from .modifiers import PADS


@bpy.app.handlers.persistent
def watch(*_: Any) -> None:
    """Start or stop, as the file needs. The registered add-on calls this after loading a file."""
    stop()
    if storage.having(bpy.data.objects, storage.PADS):
        bpy.app.handlers.depsgraph_update_post.append(_on_update)


def watch_new_pads() -> None:
    """A script that has not registered the add-on gets no handler, since nothing would remove it."""
    if watch in bpy.app.handlers.load_post:
        watch()


def stop() -> None:
    if _on_update in bpy.app.handlers.depsgraph_update_post:
        bpy.app.handlers.depsgraph_update_post.remove(_on_update)


def _on_update(_scene: Any, graph: Any) -> None:
    if graph.mode == "VIEWPORT" and graph.id_type_updated("COLLECTION"):  # As it is when an object is added.
        updated = [update.id.original for update in graph.updates if isinstance(update.id, Object)]
        for tile in storage.having(updated, storage.PADS):
            _part_from_original(tile)


def _part_from_original(tile: Object) -> None:
    modifier = modifiers.own(tile, PADS)
    helpers = [socket.default_value for socket in modifiers.object_sockets(modifier.node_group)] if modifier else []
    if len(helpers) < 2 or not tile.is_editable or helpers[1].parent in (None, tile):
        return
    group = modifier.node_group.copy()
    field, anchor = (helper.copy() for helper in helpers)
    field.constraints[0].target = tile
    anchor.parent, anchor.matrix_parent_inverse = tile, helpers[1].matrix_parent_inverse
    for socket, helper in zip(modifiers.object_sockets(group), (field, anchor)):
        socket.default_value = helper
    modifiers.install(tile, PADS, group, modifier)
    # Its pads are its own, and belong to no building.
    storage.store(tile, storage.PADS, [{"text": record["text"]} for record in tile[storage.PADS]])
