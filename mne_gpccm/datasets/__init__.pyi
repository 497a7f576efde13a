from . import shin2017 as shin2017
