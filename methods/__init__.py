"""Feature selectors with scikit-learn's interface.

Names load on first use, so that asking for mRMR does not import SHAP. The stub lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
