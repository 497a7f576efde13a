from .paired import compare_bands as compare_bands
from .paired import contrast_conditions as contrast_conditions
from .paired import group_direction as group_direction
from .paired import per_subject as per_subject
