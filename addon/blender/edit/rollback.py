"""Putting the scene back after an action of several steps has failed or was interrupted part of the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import current, storage
from ..table import Table
from . import modifiers

CHANNELS = {"location": 3, "rotation_euler": 3, "rotation_quaternion": 4, "rotation_axis_angle": 4, "scale": 3}
RECORDS = (storage.PLACED, storage.SCATTERED, storage.POSE, storage.ANCHOR, storage.MADE, storage.PADS)


@contextmanager
def restored_on_error() -> Iterator[None]:
    """If the block does not finish, all objects get back their transforms, our records and our modifiers.

    The block must delete no object that was there before it.
    """
    objects = [obj for obj in current.scene().objects if obj.is_editable]
    table = Table(objects)
    channels = {name: table.read(name, width) for name, width in CHANNELS.items()}
    records = {key: {obj: _detached(obj[key]) for obj in storage.having(objects, key)} for key in RECORDS}
    try:
        with modifiers.restored_on_error(objects):
            yield
    except BaseException:
        table.refresh()
        for name, before in channels.items():
            now = table.read(name, before.shape[1])
            for row in np.flatnonzero(~np.isclose(now, before, 0, 0, equal_nan=True).all(1)).tolist():
                setattr(objects[row], name, before[row])
        for key, stored in records.items():
            changed = [obj for obj in objects if _detached(obj.get(key)) != stored.get(obj)]
            storage.store_each(key, ((obj, stored.get(obj)) for obj in changed))
        current.update()
        raise


def _detached(value: Any) -> Any:
    """A custom property's value, which outlives the property."""
    if isinstance(value, list):
        return [_detached(each) for each in value]
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return value.to_list() if hasattr(value, "to_list") else value
