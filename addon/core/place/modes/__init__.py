"""The ways in which a prop meets the ground. To add one, write a `Mode` in a file here and list it below."""

from .embed import Embed
from .origin import Origin
from .pile import Pile
from .rest import Rest
from .settle import Settle
from .wheels import Wheels

MODES = {mode.name: mode for mode in (Rest(), Origin(), Embed(), Wheels(), Settle(), Pile())}
