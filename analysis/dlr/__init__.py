"""The dynamic logistic regression (DLR) models of Menghi & Penny: configural, rule and mixed learners."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
