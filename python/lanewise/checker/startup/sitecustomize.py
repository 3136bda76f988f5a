"""`lanewise check` puts this folder on PYTHONPATH, so that Python programs which its program starts are checked too."""

import importlib.machinery
import importlib.util
import os
import sys

# Another environment's Python may have no lanewise, or another release.
if os.environ.get("LANEWISE_CHECK_PREFIX") == sys.prefix:
    importlib.import_module("lanewise._children").install_everywhere()

# The system or the user may have a module of this name too, which this one hides.
_others = [folder for folder in sys.path if folder != __file__.rpartition("/")[0]]
if (_spec := importlib.machinery.PathFinder.find_spec(__name__, _others)) and _spec.loader:
    sys.modules[__name__] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
