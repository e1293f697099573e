"""Plan, execute, measure, track and report studies of feature-selection methods.

Names load on first use, so that no result's fingerprint takes in the whole harness.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
