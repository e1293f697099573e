from .api import export_study as export_study
from .api import import_study as import_study
from .api import load_study as load_study
from .api import make_method as make_method
from .api import run_study as run_study
from .errors import UsageError as UsageError
from .measure.study import Study as Study
