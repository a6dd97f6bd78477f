"""Point coding agents at a number. Get back a patch, and evidence that it is really better.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that commands start fast.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
