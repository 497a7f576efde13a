from .bids import find_bids as find_bids
from .recordings import read_recordings as read_recordings
from .xdf.reader import read_xdf as read_xdf
