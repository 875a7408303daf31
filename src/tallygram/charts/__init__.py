"""What each chart shows, said once. `plots` draws a description with Matplotlib, and `views` as HTML and SVG."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
