"""Sources of data, each giving a Dataset.

Names load on first use, so that a generator does not import file readers. The stub lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
